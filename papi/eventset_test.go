//go:build !sdeoff

package papi_test

import (
	"errors"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

var invalid = math.NaN()

func wantError(t testing.TB, err, class error, words ...string) {
	t.Helper()
	if !errors.Is(err, class) {
		t.Fatalf("got the error %v, want %v", err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func TestSetThroughItsStates(t *testing.T) {
	lib, p := newLibrary(t)
	hits, depth, wait := lib.Counter("hits"), lib.Gauge("depth"), lib.Recorder("wait")
	work := func(n int64) {
		hits.Add(n)
		depth.Set(float64(-n))
		wait.Record(float64(n))
	}
	work(100)
	set, err := papi.NewEventSet(papi.Process, p+"hits", p+"depth", p+"wait:MAX", p+"hits")
	wantError(t, err, nil)
	_, err = set.Read(nil)
	wantError(t, err, papi.ErrNotRunning)
	_, err = set.Stop()
	wantError(t, err, papi.ErrNotRunning)

	wantError(t, set.Start(), nil)
	wantError(t, set.Start(), papi.ErrRunning)
	wantFloats(t, read(t, set), 0, -100, invalid, 0)
	totals, err := set.Accum(nil)
	wantError(t, err, nil)
	for _, n := range []int64{3, 4} {
		work(n)
		totals, err = set.Accum(totals)
		wantError(t, err, nil)
	}
	wantInts(t, totals, 7, -4, 4, 7)

	work(5)
	wantError(t, set.Reset(), nil)
	work(6)
	values, err := set.Stop()
	wantError(t, err, nil)
	work(50)
	wantInts(t, values, 6, -6, 6, 6)
	wantInts(t, read(t, set), 6, -6, 6, 6)
	totals, err = set.Accum(totals)
	wantError(t, err, nil)
	wantInts(t, totals, 13, -6, 6, 13)
	wantFloats(t, read(t, set), 0, -6, invalid, 0)

	wantError(t, set.Start(), nil)
	work(2)
	values, err = set.Read(values[:1])
	wantError(t, err, nil)
	wantInts(t, values, 6, 2, -2, 2, 2)
	wantError(t, set.Close(), nil)
	wantError(t, set.Close(), nil)
	wantError(t, set.Start(), papi.ErrClosed)
	_, err = set.Read(nil)
	wantError(t, err, papi.ErrClosed)
}

func TestSetsDoNotDisturbEachOther(t *testing.T) {
	lib, p := newLibrary(t)
	hits := lib.Counter("hits")
	first := startSet(t, papi.Process, p+"hits")
	hits.Add(100)
	second := startSet(t, papi.Process, p+"hits")
	hits.Inc()
	wantInts(t, read(t, second), 1)
	wantError(t, second.Reset(), nil)
	wantError(t, second.Close(), nil)
	wantInts(t, read(t, first), 101)
	if hits.Value() != 101 {
		t.Errorf("the handle has %d", hits.Value())
	}
}

var sink []byte

func TestSetMixesComponents(t *testing.T) {
	lib, p := newLibrary(t)
	buffers := lib.Counter("buffers")
	values, err := papi.Measure(papi.Process, func() {
		for range 8 {
			sink = make([]byte, 1<<20)
			buffers.Inc()
		}
		runtime.GC()
	}, "go:::/gc/heap/allocs:bytes, perf::task-clock?", p+"buffers", "go:::/gc/cycles/forced:gc-cycles", "go:::/sched/pauses/total/gc:seconds:MAX")
	wantError(t, err, nil)
	if bytes := values[0].Float(); !(8<<20 <= bytes && bytes < 12<<20) {
		t.Errorf("allocated %v", values[0])
	}
	if available := papi.Events("perf::task-clock")[0].Err == nil; available != (values[1].Float() > 0) {
		t.Errorf("task-clock = %v, though available is %v", values[1], available)
	}
	wantInts(t, values[2:4], 8, 1)
	if pause := values[4]; !(pause.Float() > 0) || pause.Exact() {
		t.Errorf("the longest pause is %v", pause)
	}
	if values[2].Event() != p+"buffers" || values[2].Scope() != papi.Process || !values[2].Exact() || values[2].Coverage() != 1 {
		t.Errorf("%#v does not describe itself", values[2])
	}
}

func TestAccumLosesNothingUnderLoad(t *testing.T) {
	lib, p := newLibrary(t)
	hits := lib.Counter("hits")
	set := startSet(t, papi.Process, p+"hits")
	var sum atomic.Int64
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 5000 {
				hits.Inc()
				values, err := set.Accum(nil)
				if err != nil {
					t.Error(err)
					return
				}
				n, _ := values[0].Int()
				sum.Add(n)
			}
		})
	}
	wg.Wait()
	if sum.Load() != 20_000 {
		t.Errorf("the intervals add up to %d", sum.Load())
	}
}

func TestMisspeltEventsSuggestTheRightName(t *testing.T) {
	lib, p := newLibrary(t)
	lib.Counter("evictions")
	for typed, meant := range map[string]string{
		p + "evictons":              p + "evictions",
		p + "EVICTIONS":             p + "evictions",
		"perf::page-fualts":         "perf::page-faults",
		"page-faults":               "perf::page-faults",
		"PAPI_TOT_ISN":              "PAPI_TOT_INS",
		"go:::/gc/heap/alloc:bytes": "go:::/gc/heap/allocs:bytes",
	} {
		_, err := papi.NewEventSet(papi.Process, typed)
		wantError(t, err, papi.ErrUnknownEvent, "did you mean "+meant+"?")
	}
	_, err := papi.NewEventSet(papi.Process, p+"nothing-like-any-other")
	wantError(t, err, papi.ErrUnknownEvent, "papi.Events")
}

func TestRefusedDeclarationsAreExplained(t *testing.T) {
	lib, p := newLibrary(t)
	plain := 0
	sde.Var(lib, "limit", &plain, sde.Instant, sde.Writable)
	_, err := papi.NewEventSet(papi.Process, p+"limit")
	wantError(t, err, papi.ErrUnknownEvent, "sync/atomic")
	if events := papi.Events(p + "*"); len(events) != 0 {
		t.Errorf("listed: %v", events)
	}
}

func TestStatisticsMustFitTheEvent(t *testing.T) {
	lib, p := newLibrary(t)
	lib.Counter("hits")
	lib.Recorder("wait")
	for _, name := range []string{p + "hits:MED", p + "wait", "go:::/sched/latencies:seconds", "go:::/gc/gogc:percent:MAX"} {
		_, err := papi.NewEventSet(papi.Process, name)
		wantError(t, err, papi.ErrBadName)
	}
}

func TestPanickingCallbackSpoilsOnlyItsValue(t *testing.T) {
	lib, p := newLibrary(t)
	hits := lib.Counter("hits")
	calls := 0
	sde.Func(lib, "flaky", func() int {
		if calls++; calls == 2 {
			panic("out of order")
		}
		return calls
	}, sde.Cumulative)
	set := startSet(t, papi.Process, p+"hits", p+"flaky", p+"hits")
	hits.Inc()
	values := read(t, set)
	wantFloats(t, values, 1, invalid, 1)
	if err := values[1].Err(); !strings.Contains(err.Error(), "out of order") || !strings.Contains(err.Error(), "eventset_test.go") {
		t.Errorf("the error is %q", err)
	}
	if _, ok := values[1].Int(); ok || values[1].Event() != p+"flaky" {
		t.Errorf("got %#v", values[1])
	}
	wantInts(t, read(t, set), 1, 2, 1)
}

func TestCallbacksRunUnderNoLock(t *testing.T) {
	lib, p := newLibrary(t)
	hits := lib.Counter("hits")
	inner := startSet(t, papi.Process, p+"hits")
	sde.Func(lib, "busy", func() int64 {
		hits.Inc()
		sde.NewLibrary("inside").Close()
		n, _ := read(t, inner)[0].Int()
		return n
	}, sde.Instant)
	wantInts(t, read(t, startSet(t, papi.Process, p+"busy")), 2)
}

func TestVariablesOfEveryType(t *testing.T) {
	lib, p := newLibrary(t)
	type level int16
	v := struct {
		i8  int8
		u8  uint8
		i16 level
		u16 uint16
		i32 int32
		u32 uint32
		i   int
		u64 uint64
		f32 float32
		d   time.Duration
		a32 atomic.Int32
		a64 atomic.Uint64
	}{i8: -8, u8: 200, i16: -16, u16: 60_000, i32: -32, u32: 4e9, i: -64, u64: 1 << 63, f32: 0.5, d: 1500 * time.Millisecond}
	v.a32.Store(-7)
	v.a64.Store(7)
	sde.Var(lib, "a", &v.i8, sde.Instant)
	sde.Var(lib, "b", &v.u8, sde.Instant)
	sde.Var(lib, "c", &v.i16, sde.Instant)
	sde.Var(lib, "d", &v.u16, sde.Instant)
	sde.Var(lib, "e", &v.i32, sde.Instant)
	sde.Var(lib, "f", &v.u32, sde.Instant)
	sde.Var(lib, "g", &v.i, sde.Instant)
	sde.Var(lib, "h", &v.u64, sde.Instant)
	sde.Var(lib, "i", &v.f32, sde.Instant)
	sde.Var(lib, "j", &v.d, sde.Instant)
	sde.Var(lib, "k", &v.a32, sde.Instant)
	sde.Var(lib, "l", &v.a64, sde.Instant)
	sde.Func(lib, "m", func() time.Duration { return time.Minute }, sde.Instant)
	for i, want := range []float64{-8, 200, -16, 60_000, -32, 4e9, -64, 1 << 63, 0.5, 1.5, -7, 7, 60} {
		wantFloats(t, read(t, startSet(t, papi.Process, p+string(rune('a'+i)))), want)
	}
	if unit := papi.Events(p + "j")[0].Unit; unit != "s" {
		t.Errorf("a Duration has the unit %q", unit)
	}
}

func TestReadingAVariableIsNoDataRace(t *testing.T) {
	lib, p := newLibrary(t)
	var count int
	var sum float32
	sde.Var(lib, "count", &count, sde.Cumulative)
	sde.Var(lib, "sum", &sum, sde.Cumulative)
	set := startSet(t, papi.Process, p+"count", p+"sum")
	var wg sync.WaitGroup
	wg.Go(func() {
		for range 100_000 {
			count++
			sum++
		}
	})
	for range 1000 {
		read(t, set)
	}
	wg.Wait()
	wantInts(t, read(t, set), 100_000, 100_000)
}

func TestZeroedVariableNeverGoesDown(t *testing.T) {
	lib, p := newLibrary(t)
	count, narrow := int64(50), uint8(200)
	sde.Var(lib, "count", &count, sde.Cumulative)
	sde.Var(lib, "narrow", &narrow, sde.Cumulative)
	set := startSet(t, papi.Process, p+"count", p+"narrow")
	count, narrow = 150, 255
	wantInts(t, read(t, set), 100, 55)
	count, narrow = 5, 5
	values := read(t, set)
	wantInts(t, values, 105, 60)
	if values[0].Marks() != papi.Incomplete {
		t.Errorf("got %v, want it marked", values[0])
	}
	wantError(t, set.Reset(), nil)
	count++
	if values = read(t, set); values[0].Float() != 1 || !values[0].Exact() {
		t.Errorf("the next interval has %v", values[0])
	}
}

func TestReadAllocatesNothing(t *testing.T) {
	lib, p := newLibrary(t)
	var count int64
	var load float64
	sde.Var(lib, "count", &count, sde.Cumulative)
	sde.Var(lib, "load", &load, sde.Instant)
	sde.Func(lib, "calls", func() int64 { return count }, sde.Cumulative)
	lib.Counter("hits").Inc()
	set := startSet(t, papi.Process, p+"count", p+"load", p+"calls", p+"hits")
	values := read(t, set)
	if n := testing.AllocsPerRun(100, func() { values, _ = set.Read(values[:0]) }); n != 0 {
		t.Errorf("Read allocates %v times", n)
	}
}
