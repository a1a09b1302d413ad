//go:build !sdeoff

package papi_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// These are the scenarios of PAPI's own tests, with the values that PAPI gives.

func wantWithin(t *testing.T, values []papi.Value, tolerance float64, want ...float64) {
	t.Helper()
	for i, x := range want {
		if !(math.Abs(values[i].Float()-x) <= tolerance) {
			t.Errorf("%s is %v, want %v", values[i].Event(), values[i], x)
		}
	}
}

func TestScenarioSimple2(t *testing.T) {
	for _, listening := range []bool{false, true} { // NoPAPI is the producer alone
		lib, p := newLibrary(t)
		var w simpleWorkload
		sde.Var(lib, "LOW", &w.low, sde.Cumulative)
		sde.Var(lib, "HIGH", &w.high, sde.Cumulative)
		lib.Group("ANY", sde.Sum, "LOW", "HIGH")
		sde.Func(lib, "VALUE", func() float64 { return 2 * w.value }, sde.Instant)
		var set *papi.EventSet
		if listening {
			set = startSet(t, papi.Process, under(p, "LOW", "HIGH", "ANY", "VALUE")...)
		}
		for i, want := range simpleAnswers {
			if w.step(i); listening {
				wantWithin(t, read(t, set), 2e-5, float64(want.low), float64(want.high), float64(want.low+want.high), 2*want.value)
			}
		}
		if must(t, lib.Err()); w.iterations != 176 {
			t.Errorf("%d iterations", w.iterations)
		}
	}
}

func TestScenarioCountingSet(t *testing.T) {
	lib, p := newLibrary(t)
	set := startSet(t, papi.Process, p+"elements?", p+"elements:SUM?")
	type element struct {
		id     int
		weight float64
	}
	elements, random := sde.NewCountingSet[element](lib, "elements"), rand.New(rand.NewPCG(1, 2))
	for i := range 22390 {
		id := i % 5222
		if random.IntN(23) == 0 {
			id = random.IntN(2287)
		}
		elements.Insert(element{id, float64(id) / 3})
	}
	wantInts(t, read(t, set), 5222, 22390)
	if counts, err := papi.Counts[element](p + "elements"); err != nil || len(counts) != 5222 {
		t.Errorf("got %d entries, %v", len(counts), err)
	}
}

func TestScenarioCountingSetOfLeaks(t *testing.T) {
	lib, p := newLibrary(t)
	set := startSet(t, papi.Process, p+"allocations?")
	allocations := sde.NewCountingSet[*int](lib, "allocations")
	for round := range 8 {
		for _, size := range []int{64, 32} {
			batch := make([]int, size)
			for i := range batch {
				allocations.Insert(&batch[i])
			}
			for i := range batch[round:] {
				allocations.Remove(&batch[i])
			}
		}
	}
	wantInts(t, read(t, set), 56)
}

func TestScenarioFortranRestarts(t *testing.T) {
	lib, p := newLibrary(t)
	count := int64(73)
	sde.Var(lib, "count", &count, sde.Cumulative)
	set := stoppedSet(t, papi.Process, p+"count")
	for _, gain := range []int64{100, 9, 2, 5} {
		sde.Var(lib, "count", &count, sde.Cumulative)
		count += 1000
		must(t, set.Start())
		count += gain
		wantInts(t, stopValues(t, set), gain)
	}
	must(t, set.Start())
	count += 4
	must(t, set.Reset())
	wantInts(t, stopValues(t, set), 0)
}

func TestScenarioFortranCallbacks(t *testing.T) {
	lib, p := newLibrary(t)
	level, single := 12.0, float32(1.5)
	sde.Func(lib, "truncated", func() int64 { return int64(level) }, sde.Cumulative)
	sde.Var(lib, "single", &single, sde.Cumulative)
	set := stoppedSet(t, papi.Process, p+"truncated", p+"single")
	for _, step := range []struct{ level, gain, want float64 }{{12.4, 0, 0}, {20.12, 3.98, 8}, {20.12 + 30.1, 18.8, 30}} {
		must(t, set.Start())
		level, single = step.level, single+float32(step.gain)
		wantWithin(t, stopValues(t, set), 1e-5, step.want, step.gain)
	}
}

func TestScenarioFortranWrite(t *testing.T) {
	lib, p := newLibrary(t)
	var level atomic.Int64
	sde.Var(lib, "level", &level, sde.Instant, sde.Writable)
	set := startSet(t, papi.Process, p+"level")
	level.Add(2 * 7)
	wantInts(t, read(t, set), 14)
	level.Add(3 * 7)
	wantInts(t, read(t, set), 35)
	must(t, set.Write(p+"level", 9))
	wantInts(t, read(t, set), 9)
}

func TestScenarioFortranCounters(t *testing.T) {
	lib, p := newLibrary(t)
	var counts [4]int32
	names := []string{"a", "b", "c", "d"}
	for i, name := range names {
		sde.Var(lib, name, &counts[i], sde.Cumulative)
	}
	created := lib.Counter("created")
	created.Add(500)
	set := startSet(t, papi.Process, under(p, append(names, "created")...)...)
	for range 3 {
		for i, gain := range []int32{1, 10, 20, 30} {
			counts[i] += gain
		}
		created.Add(9)
	}
	wantInts(t, read(t, set), 3, 30, 60, 90, 27)
}

func TestScenarioFortranDoublesAndTheirGroup(t *testing.T) {
	lib, p := newLibrary(t)
	first, second, third := 1.0, 1.0, 1.0
	sde.Var(lib, "first", &first, sde.Cumulative)
	sde.Var(lib, "second", &second, sde.Cumulative)
	sde.Var(lib, "third", &third, sde.Instant)
	lib.Group("sum", sde.Sum, "first", "third")
	created := lib.Gauge("created") // PAPI's created INSTANT counter
	call := func(times int) {
		for range times {
			first, second, third = first+0.1, second+0.2, third+0.222
			created.Add(6)
		}
	}
	set := startSet(t, papi.Process, under(p, "sum", "created", "first", "second", "third")...)
	call(4)
	wantWithin(t, stopValues(t, set)[2:], 1e-9, 0.4, 0.8, 1.888)
	must(t, set.Start())
	call(2)
	wantWithin(t, read(t, set), 1e-9, 2.532, 36)
	call(5)
	wantWithin(t, read(t, set), 1e-9, 4.142, 66)
}

func TestScenarioFortranLateEvents(t *testing.T) {
	lib, p := newLibrary(t)
	set := startSet(t, papi.Process, p+"late?", p+"never?")
	late := 7
	sde.Var(lib, "late", &late, sde.Cumulative)
	wantInts(t, read(t, set)[:1], 7)
	late += 14
	values := read(t, set)
	wantInts(t, values[:1], 21)
	wantError(t, values[1].Err(), papi.ErrNoValue, "not declared") // where PAPI reads -1
}

func TestScenarioFortranRecorder(t *testing.T) {
	lib, p := newLibrary(t)
	series := sde.NewSeries(lib, "series", cmp.Compare[float64])
	set := stoppedSet(t, papi.Process, p+"series:CNT")
	for i := range 1036 {
		if i == 36 {
			must(t, set.Start())
		}
		series.Record(float64(i))
	}
	wantInts(t, stopValues(t, set), 1036)
}

func TestScenarioQuartiles(t *testing.T) {
	for n, want := range map[int][]int64{
		1: {1, 1, 1, 1, 1}, 2: {1, 1, 2, 2, 2}, 3: {1, 1, 2, 3, 3}, 4: {1, 2, 3, 4, 4},
		5: {1, 2, 3, 4, 5}, 10: {1, 3, 6, 8, 10}, 100: {1, 26, 51, 76, 100},
	} {
		lib, p := newLibrary(t)
		series := sde.NewSeries(lib, "series", cmp.Compare[int])
		for i := range n {
			series.Record(n - i)
		}
		wantInts(t, read(t, startSet(t, papi.Process, under(p+"series:", "MIN", "Q1", "MED", "Q3", "MAX")...)), want...)
		lib.Close()
	}
}
