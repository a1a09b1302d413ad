package profile_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
)

func TestImbalanceAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// From one location to many, and from few values to many, so that tallies take both forms.
		ranks, threads := rapid.IntRange(1, 60).Draw(t, "ranks"), rapid.IntRange(1, 2).Draw(t, "threads")
		o := profile.ImbalanceOptions{Match: profile.Named("f"), Inclusive: rapid.Bool().Draw(t, "inclusive"), PerRank: true}
		b := profile.NewBuilder()
		metric, f, g := b.AddMetric(profile.Metric{Name: "time", Unit: "s"}), b.Tree.Intern(profile.Frame{Name: "f"}), b.Tree.Intern(profile.Frame{Name: "g"})
		outer := b.Tree.Child(profile.Root, f)
		between := b.Tree.Child(outer, g)
		nodes, want := []profile.Node{outer, between, b.Tree.Child(between, f)}, make([]float64, ranks)
		for i := range ranks * threads {
			l := profiletest.Rank(i / threads)
			l.Thread = int64(i % threads)
			b.AddLocation(l)
		}
		for range rapid.IntRange(0, 100).Draw(t, "values") {
			n, l := rapid.SampledFrom(nodes).Draw(t, "node"), rapid.IntRange(0, ranks*threads-1).Draw(t, "location")
			x := float64(rapid.IntRange(-5, 20).Draw(t, "value"))
			if b.Add(metric, n, int32(l), x); n != between || o.Inclusive {
				want[l/threads] += x
			}
		}
		p := orPanic(profile.Reduce(b.Profile(), profile.Reduction{Drop: []string{map[bool]string{true: "g"}[o.Inclusive]}}))
		rows, sorted := orPanic(profile.Imbalance(p, timeOf(p), o)).Rows, slices.Sorted(slices.Values(want))
		if sorted[0] == 0 && sorted[ranks-1] == 0 && len(rows) == 0 {
			return
		}
		s, sum, histogram := rows[0], 0.0, [10]int{}
		for _, x := range sorted {
			bin := 0
			for 10*(x-sorted[0]) > float64(bin+1)*(sorted[ranks-1]-sorted[0]) {
				bin++
			}
			sum += x
			histogram[bin]++
		}
		if s.Sum != sum || s.Histogram != histogram || sum > 0 && s.Imbalance != sorted[ranks-1]/(sum/float64(ranks)) {
			t.Fatalf("got %+v of %v", s, sorted)
		}
		for i, got := range s.Percentiles {
			at, part := math.Modf(float64(i*(ranks-1)) / 4)
			if want := (1-part)*sorted[int(at)] + part*sorted[min(int(at)+1, ranks-1)]; got != want {
				t.Fatalf("quartile %d of %v is %v, not %v", i, sorted, want, got)
			}
		}
		sorted = slices.DeleteFunc(sorted, func(x float64) bool { return x == 0 })
		for i := range min(5, len(sorted)) {
			if w := s.Worst[i]; w.Value != sorted[len(sorted)-1-i] || w.Value != want[w.Location.Rank] {
				t.Fatalf("the worst of %v are not %v", want, s.Worst)
			}
		}
	})
}

func TestTopOfImbalanceIsACutOfAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := profiletest.Draw(t)
		o := profile.ImbalanceOptions{ByContext: rapid.Bool().Draw(t, "contexts"), Inclusive: rapid.Bool().Draw(t, "inclusive")}
		all := orPanic(profile.Imbalance(p, timeOf(p), o)).Rows
		o.Top = 2
		top := orPanic(profile.Imbalance(p, timeOf(p), o))
		same := func(a, b profile.Spread) bool { return a.Node == b.Node && a.Percentiles == b.Percentiles }
		if !slices.EqualFunc(top.Rows, all[:min(2, len(all))], same) || len(top.Rows)+top.Omitted != len(all) {
			t.Fatalf("%+v is not the top of %+v", top, all)
		}
	})
}

// BenchmarkImbalance takes 12 functions over 100,000 ranks.
func BenchmarkImbalance(b *testing.B) {
	builder, random := profile.NewBuilder(), rand.New(rand.NewPCG(1, 2))
	metric := builder.AddMetric(profile.Metric{Name: "time", Unit: "s"})
	for function := range 12 {
		n := builder.Tree.Child(profile.Root, builder.Tree.Intern(profile.Frame{Name: fmt.Sprint("MPI_", function)}))
		for rank := range 100_000 {
			builder.Add(metric, n, builder.AddLocation(profiletest.Rank(rank)), random.Float64())
		}
	}
	p := builder.Profile()
	for b.Loop() {
		orPanic(profile.Imbalance(p, timeOf(p), profile.ImbalanceOptions{Match: profile.Named("MPI_*")}))
	}
}
