//go:build !sdeoff

package papi_test

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// Each test here is a case that PAPI 7 gets wrong.

func TestDefectGroupExtremesBeginFromZero(t *testing.T) {
	lib, p := newLibrary(t)
	for name, level := range map[string]float64{"five": 5, "nine": 9, "-five": -5, "-nine": -9} {
		lib.Gauge(name).Set(level)
	}
	lib.Group("min", sde.Min, "five", "nine")
	lib.Group("max", sde.Max, "-five", "-nine")
	wantInts(t, read(t, startSet(t, papi.Process, p+"min", p+"max")), 5, -5)
}

func TestDefectGroupHasNoBaseline(t *testing.T) {
	lib, p := newLibrary(t)
	count := 100
	sde.Var(lib, "count", &count, sde.Cumulative)
	lib.Group("group", sde.Sum, "count")
	set := startSet(t, papi.Process, p+"group")
	count += 7
	wantInts(t, read(t, set), 7)
}

func TestDefectDoublesAreAddedAsIntegers(t *testing.T) {
	lib, p := newLibrary(t)
	a, b := lib.FloatCounter("a"), lib.FloatCounter("b")
	lib.Group("inner", sde.Sum, "a")
	lib.Group("outer", sde.Sum, "inner", "b")
	set := startSet(t, papi.Process, p+"outer", p+"a")
	var totals []papi.Value
	for round := 1.0; round <= 3; round++ {
		a.Add(1.5)
		b.Add(2.5)
		var err error
		totals, err = set.Accum(totals)
		must(t, err)
		wantFloats(t, totals, 4*round, 1.5*round)
	}
}

func TestDefectGroupNamedFirstByItsReader(t *testing.T) {
	lib, p := newLibrary(t)
	set := startSet(t, papi.Process, p+"max?")
	lib.Counter("a").Add(3)
	lib.Counter("b").Add(8)
	lib.Group("max", sde.Max, "a", "b")
	wantInts(t, read(t, set), 8)
}

func TestDefectSetsShareABaseline(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	first, second := startSet(t, papi.Process, p+"count"), stoppedSet(t, papi.Process, p+"count")
	count.Add(100)
	elsewhere(func() { _ = second.Start() })
	count.Inc()
	wantInts(t, append(read(t, first), read(t, second)...), 101, 1)
}

func TestDefectReadOnlyIsNotEnforced(t *testing.T) {
	lib, p := newLibrary(t)
	var level atomic.Int64
	sde.Var(lib, "level", &level, sde.Instant)
	wantFailure(t, startSet(t, papi.Process, p+"level").Write(p+"level", 9), "Writable")
	if level.Load() != 0 {
		t.Error("the variable was written")
	}
}

func TestDefectUnregisteringWedgesARunningSet(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	lib.Gauge("level")
	set := startSet(t, papi.Process, p+"count", p+"level")
	count.Add(5)
	lib.Close()
	for _, values := range [][]papi.Value{read(t, set), stopValues(t, set)} {
		wantInts(t, values[:1], 5)
		wantError(t, values[1].Err(), papi.ErrNoValue, "no open library")
	}
	must(t, set.Start())
}

func TestDefectPushOverflowMiscounts(t *testing.T) {
	for threshold, calls := range map[int64]int{10: 100, 1: 1000} {
		lib, p := newLibrary(t)
		count := lib.Counter("count")
		count.Add(12345)
		run := startOverflows(t, papi.Process, p+"count", threshold)
		elsewhere(func() {
			for range 1000 {
				count.Inc()
			}
		})
		seen := run.finish(int64(calls))
		if len(seen) != calls || seen[0].Value != threshold {
			t.Errorf("threshold %d: %d calls, the first at %d", threshold, len(seen), seen[0].Value)
		}
	}
}

func TestDefectHandlerThatUpdatesOrReadsHangs(t *testing.T) {
	for _, options := range [][]papi.OverflowOption{nil, {papi.Inline}} {
		lib, p := newLibrary(t)
		count, calls := lib.Counter("count"), lib.Counter("calls")
		set := stoppedSet(t, papi.Process, p+"count", p+"calls")
		got := make(chan []papi.Value, 1)
		must(t, set.OnOverflow(p+"count", 10, func(papi.Overflow) {
			count.Inc()
			calls.Inc()
			values, _ := set.Read(nil)
			got <- values
		}, options...))
		must(t, set.Start())
		go count.Add(10)
		wantInts(t, receive(t, got), 11, 1)
	}
}

func TestDefectPullOverflowHangsAReadLoop(t *testing.T) {
	lib, p := newLibrary(t)
	count := 0
	sde.Var(lib, "count", &count, sde.Cumulative)
	var run *overflowRun
	elsewhere(func() { run = startOverflows(t, papi.Process, p+"count", 1000) })
	for count < 99_999 {
		count++
		if n, _ := read(t, run.set)[0].Int(); n != int64(count) {
			t.Fatalf("read %d, want %d", n, count)
		}
	}
	run.finish(99)
}

func TestDefectCallbacksAndGroupsNeverOverflow(t *testing.T) {
	lib, p := newLibrary(t)
	var pulled atomic.Int64
	pushed := lib.Counter("pushed")
	sde.Func(lib, "callback", pulled.Load, sde.Cumulative)
	lib.Group("mixed", sde.Sum, "pushed", "callback")
	lib.Group("pushes", sde.Sum, "pushed")
	lib.Group("max", sde.Max, "pushed", "callback")
	for event, crossed := range map[string]int64{"callback": 2, "mixed": 6, "pushes": 3, "max": 3} {
		run := startOverflows(t, papi.Process, p+event, 10)
		pulled.Add(25)
		pushed.Add(35)
		receive(t, run.fired) // before Stop, which would report them anyway
		run.finish(crossed)
	}
}

func TestDefectRecordingAfterResetOverruns(t *testing.T) {
	lib, _ := newLibrary(t)
	series := sde.NewSeries(lib, "series", cmp.Compare[int])
	for _, n := range []int{10_000, 70_000, 3} {
		series.Reset()
		want := make([]int, n)
		for i := range want {
			want[i] = n + i
			series.Record(want[i])
		}
		if !slices.Equal(series.Values(), want) {
			t.Errorf("%d elements were not kept", n)
		}
	}
}

func TestDefectCountingSetLosesKeys(t *testing.T) {
	lib, p := newLibrary(t)
	one, many := sde.NewCountingSet[int32](lib, "one"), sde.NewCountingSet[int32](lib, "many")
	for range 100 {
		one.Insert(7)
	}
	for key := range int32(10_000) {
		many.Insert(key)
	}
	many.Remove(9_999)
	wantInts(t, read(t, startSet(t, papi.Process, p+"one", p+"one:SUM", p+"many")), 1, 100, 9_999)
}

func TestDefectQuartileReadBlocksProducers(t *testing.T) {
	lib, p := newLibrary(t)
	var series *sde.Series[int]
	var once sync.Once
	series = sde.NewSeries(lib, "series", func(a, b int) int {
		once.Do(func() {
			recorded := make(chan bool)
			go func() { series.Record(0); close(recorded) }()
			receive(t, recorded)
		})
		return cmp.Compare(a, b)
	})
	series.Record(2)
	series.Record(1)
	set := startSet(t, papi.Process, p+"series:MED")
	wantInts(t, append(read(t, set), read(t, set)...), 2, 1)
}

func TestDefectDescriptionsAreCut(t *testing.T) {
	lib, p := newLibrary(t)
	help := strings.Repeat("A long description. ", 100)
	lib.Counter("count", sde.Help(help))
	if got := papi.Events(p + "count"); len(got) != 1 || got[0].Help != help {
		t.Errorf("got %+v", got)
	}
}
