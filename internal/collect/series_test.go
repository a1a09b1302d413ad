package collect

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/internal/registry"
)

// TestMain makes runs repeatable; -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// drawBatch draws runs that rise, fall, repeat or scatter.
func drawBatch(t *rapid.T) []int {
	batch := make([]int, rapid.SampledFrom([]int{1, 2, 30, 600}).Draw(t, "length"))
	spread, slope := rapid.SampledFrom([]int{1, 3, 1000}).Draw(t, "spread"), rapid.IntRange(-1, 1).Draw(t, "slope")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	for i := range batch {
		batch[i] = slope*i + random.IntN(spread)
	}
	return batch
}

func TestSeriesAgreeWithSorting(t *testing.T) {
	const limit = 2500
	rapid.Check(t, func(t *rapid.T) {
		series := [2]*Series[int]{NewSeries(cmp.Compare[int], limit), NewSeries(cmp.Compare[int], limit)}
		var model [2][]int
		which := rapid.IntRange(0, 1)
		t.Repeat(map[string]func(*rapid.T){
			"record": func(t *rapid.T) {
				i := which.Draw(t, "series")
				for _, x := range drawBatch(t) {
					series[i].Record(x)
					model[i] = append(model[i], x)
				}
				if i := which.Draw(t, "emptied"); rapid.IntRange(0, 15).Draw(t, "reset") == 9 {
					series[i].Reset()
					model[i] = nil
				}
			},
			"ask": func(t *rapid.T) {
				var all []registry.Collection
				var want []int
				complete := true
				for i := range rapid.SampledFrom([]int{1, 1, 1, 2}).Draw(t, "sources") {
					all, want = append(all, series[i]), append(want, model[i][:min(len(model[i]), limit)]...)
					complete = complete && len(model[i]) <= limit
				}
				r := ReadSeries[int](all...)
				if !slices.Equal(r.Elements(), want) || r.Complete != complete {
					t.Fatalf("got %d elements, complete %v; want %d, %v", r.Length, r.Complete, len(want), complete)
				}
				slices.Sort(want)
				for range min(len(want), rapid.SampledFrom([]int{1, 3, 200}).Draw(t, "questions")) {
					wantRank(t, r, want, rapid.IntRange(0, len(want)-1).Draw(t, "rank"))
				}
			},
		})
	})
}

func wantRank(t interface{ Errorf(string, ...any) }, r SeriesReading[int], sorted []int, rank int) {
	if got, err := r.Quantile((float64(rank) + 0.5) / float64(len(sorted))); err != nil || got != sorted[rank] {
		t.Errorf("element %d of %d is %d, %v; want %d", rank, len(sorted), got, err, sorted[rank])
	}
}

func TestSeriesIsReadWhileItGrows(t *testing.T) {
	series := NewSeries(cmp.Compare[int], 1<<20)
	var wg sync.WaitGroup
	for seed := range uint64(4) {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 200 {
				series.Record(random.IntN(1000))
				r := ReadSeries[int](series)
				wantRank(t, r, slices.Sorted(slices.Values(r.Elements())), random.IntN(r.Length))
			}
		})
	}
	wg.Wait()
}

func TestSelectionTakesLinearWorkAndIsRemembered(t *testing.T) {
	const n = 50_000
	for shape, element := range map[string]func(int) int{
		"rising": func(i int) int { return i }, "falling": func(i int) int { return -i }, "equal": func(int) int { return 7 },
		"two values": func(i int) int { return i % 2 }, "scattered": func(i int) int { return i * 7919 % 10007 },
	} {
		comparisons := 0
		series := NewSeries(func(a, b int) int { comparisons++; return cmp.Compare(a, b) }, 2*n)
		for i := range n {
			series.Record(element(i))
		}
		r := ReadSeries[int](series)
		first, err := r.Quantile(0.5)
		if err != nil || comparisons > 8*n {
			t.Errorf("%s: %d comparisons, %v", shape, comparisons, err)
		}
		comparisons = 0
		if again, _ := r.Quantile(0.5); again != first || comparisons > 10 {
			t.Errorf("%s: asking again took %d comparisons", shape, comparisons)
		}
	}
}

func TestComparisonThatIsNoOrderingStillEnds(t *testing.T) {
	for _, answer := range []func() int{func() int { return -1 }, func() int { return 1 }, func() int { return rand.IntN(3) - 1 }} {
		series := NewSeries(func(int, int) int { return answer() }, 1<<20)
		for i := range 3000 {
			if series.Record(i); i%500 == 499 {
				if got, err := ReadSeries[int](series).Quantile(0.5); err != nil || got > i {
					t.Errorf("got %d, %v", got, err)
				}
			}
		}
	}
}
