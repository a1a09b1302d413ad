//go:build !sdeoff

package papi_test

import (
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// An overflowRun is a running set that keeps the overflows of its one event.
type overflowRun struct {
	t     *testing.T
	set   *papi.EventSet
	fired chan bool
	mu    sync.Mutex
	seen  []papi.Overflow
}

func startOverflows(t *testing.T, scope papi.Scope, event string, threshold int64, options ...papi.OverflowOption) *overflowRun {
	t.Helper()
	r := &overflowRun{t: t, set: stoppedSet(t, scope, event), fired: make(chan bool)}
	announce := sync.OnceFunc(func() { close(r.fired) })
	must(t, r.set.OnOverflow(event, threshold, func(o papi.Overflow) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.seen = append(r.seen, o)
		announce()
	}, options...))
	must(t, r.set.Start())
	return r
}

// finish stops the set, and checks how many multiples were reported.
func (r *overflowRun) finish(wantCrossed int64) []papi.Overflow {
	r.t.Helper()
	values := stopValues(r.t, r.set)
	seen, crossed := r.take()
	if crossed != wantCrossed {
		r.t.Fatalf("%s read %v and crossed %d multiples, want %d", values[0].Event(), values[0], crossed, wantCrossed)
	}
	return seen
}

func (r *overflowRun) take() (seen []papi.Overflow, crossed int64) {
	seen, r.seen = r.seen, nil
	for _, o := range seen {
		crossed += o.Crossed
	}
	return seen, crossed
}

func wantOverflowValues(t *testing.T, seen []papi.Overflow, want ...int64) {
	t.Helper()
	var got []int64
	for _, o := range seen {
		got = append(got, o.Value)
	}
	if !slices.Equal(got, want) {
		t.Errorf("overflowed at %v, want %v", got, want)
	}
}

func TestOverflowIsExactForTwoSetsAndEightGoroutines(t *testing.T) {
	for _, options := range [][]papi.OverflowOption{nil, {papi.Inline}} {
		lib, p := newLibrary(t)
		count := lib.Counter("count")
		count.Add(5)
		often, seldom := startOverflows(t, papi.Process, p+"count", 97, options...), startOverflows(t, papi.Process, p+"count", 1000, options...)
		together(8, func(i int) {
			for range 10_000 {
				count.Add(int64(i + 1))
			}
		})
		for run, threshold := range map[*overflowRun]int64{often: 97, seldom: 1000} {
			for _, o := range run.finish(360_000 / threshold) {
				if o.Value%threshold >= 8 || len(o.Stack()) == 0 {
					t.Fatalf("%+v was not captured in the increment that reached it", o)
				}
			}
		}
	}
}

func TestOverflowIsExactWhenRestartedAmidIncrements(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	run := startOverflows(t, papi.Process, p+"count", 1)
	var quit atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer quit.Store(true)
	wg.Go(func() {
		for !quit.Load() {
			count.Inc()
			runtime.Gosched()
		}
	})
	for range 200 {
		runtime.Gosched()
		n, _ := stopValues(t, run.set)[0].Int()
		if _, crossed := run.take(); crossed != n {
			t.Fatalf("counted %d and crossed %d", n, crossed)
		}
		must(t, run.set.Start())
	}
}

func TestOverflowLeavesOutAnIncrementOfTheRunBefore(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	// An Inline handler holds the increment up before the second set hears of it.
	var second *overflowRun
	first := stoppedSet(t, papi.Process, p+"count")
	must(t, first.OnOverflow(p+"count", 1, func(papi.Overflow) {
		second.finish(1)
		must(t, second.set.Start())
	}, papi.Inline))
	must(t, first.Start())
	second = startOverflows(t, papi.Process, p+"count", 1)
	count.Inc()
	second.finish(0)
}

func TestOverflowCountsFromStartThroughResets(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	run := startOverflows(t, papi.Process, p+"count", 10)
	for range 2 {
		for i := range 31 {
			count.Inc()
			if i%7 == 0 {
				must(t, run.set.Reset())
			}
		}
		count.Add(100)
		wantOverflowValues(t, run.finish(13), 10, 20, 30, 131)
		count.Add(1005)
		must(t, run.set.Start())
	}
}

func TestOverflowOfPolledEventSurvivesResets(t *testing.T) {
	lib, p := newLibrary(t)
	count := 0.0
	sde.Var(lib, "count", &count, sde.Cumulative)
	run := startOverflows(t, papi.Process, p+"count", 10)
	for range 1000 {
		count += 0.75
		must(t, run.set.Reset())
	}
	receive(t, run.fired)
	run.finish(75)
}

func TestOverflowOfOtherKinds(t *testing.T) {
	lib, p := newLibrary(t)
	busy, size, depth, codes := lib.FloatCounter("busy"), lib.Recorder("size"), lib.Gauge("depth"), lib.CounterVec("codes", []string{"code"})
	series := sde.NewSeries[int](lib, "series", nil)
	runs := map[*overflowRun]int64{}
	for event, crossed := range map[string]int64{
		p + "busy": 2, p + "size:CNT": 10, p + "size:SUM": 30, p + "depth": 10, p + "codes": 20, p + "codes{code=200}": 10,
		p + "series:CNT": 10, p + "late?": 10, p + "busy * 2": 5,
	} {
		runs[startOverflows(t, papi.Process, event, 10)] = crossed
	}
	late := lib.Counter("late")
	for range 100 {
		busy.Add(0.25)
		size.Record(3)
		size.Record(math.NaN())
		depth.Add(1)
		codes.With("200").Inc()
		codes.With("404").Inc()
		series.Record(1)
		late.Inc()
	}
	for run, crossed := range runs {
		receive(t, run.fired)
		run.finish(crossed)
	}
}

//go:noinline
func missTheCache(misses *sde.CounterVec) { misses.With("users").Inc() }

func TestOverflowTellsWhereItHappened(t *testing.T) {
	for _, scope := range []papi.Scope{papi.Process, papi.Goroutine} {
		lib, p := newLibrary(t)
		misses, name := lib.CounterVec("misses", []string{"cache"}), libraryName(t, p)
		run := startOverflows(t, scope, p+"misses", 1)
		outer, inner := lib.Region("outer").Begin(), lib.Region("inner").Begin()
		missTheCache(misses)
		inner.End()
		outer.End()
		o := run.finish(1)[0]
		if stack := o.Stack(); !strings.HasSuffix(stack[0].Function, ".missTheCache") || !strings.HasSuffix(stack[1].Function, t.Name()) {
			t.Errorf("the stack begins with %s, %s", stack[0].Function, stack[1].Function)
		}
		got := []any{o.Event, o.Regions, o.Labels}
		if want := []any{p + "misses", under(name+"::", "outer", "inner"), []papi.Label{{Name: "cache", Value: "users"}}}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestOverflowInGoroutineScope(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	run := startOverflows(t, papi.Goroutine, p+"count", 10)
	count.Add(9)
	elsewhere(func() { count.Add(1000) })
	parent := sde.Capture()
	elsewhere(func() {
		defer parent.Attach().End()
		count.Add(2)
	})
	count.Add(9)
	wantOverflowValues(t, run.finish(2), 11, 20)
}

func TestOverflowHandlerMayReadWhatTheLibraryLocks(t *testing.T) {
	lib, p := newLibrary(t)
	var mu sync.Mutex
	size, inserts := 0, lib.Counter("inserts")
	sde.Func(lib, "size", func() int {
		mu.Lock()
		defer mu.Unlock()
		return size
	}, sde.Instant)
	set := stoppedSet(t, papi.Process, p+"inserts", p+"size")
	var crossed int64
	must(t, set.OnOverflow(p+"inserts", 10, func(o papi.Overflow) {
		if values, err := set.Read(nil); err != nil || values[1].Float() < float64(o.Value) {
			t.Errorf("at %d the handler read %v, %v", o.Value, values, err)
		}
		crossed += o.Crossed
	}))
	must(t, set.Start())
	together(4, func(int) {
		for range 1000 {
			mu.Lock()
			inserts.Inc()
			size++
			mu.Unlock()
		}
	})
	if stopValues(t, set); crossed != 400 {
		t.Errorf("crossed %d", crossed)
	}
}

func TestOverflowHandlerMayStopTheSet(t *testing.T) {
	for _, options := range [][]papi.OverflowOption{nil, {papi.Inline}} {
		lib, p := newLibrary(t)
		count := lib.Counter("count")
		set, stopped := stoppedSet(t, papi.Process, p+"count"), make(chan []papi.Value, 1)
		must(t, set.OnOverflow(p+"count", 10, func(papi.Overflow) {
			values, _ := set.Stop()
			stopped <- values
		}, options...))
		for range 2 {
			must(t, set.Start())
			go count.Add(12)
			wantInts(t, receive(t, stopped), 12)
		}
	}
}

func TestCloseWaitsForTheHandlerThatStoppedTheSet(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	set, stopped := stoppedSet(t, papi.Process, p+"count"), make(chan error)
	must(t, set.OnOverflow(p+"count", 1, func(papi.Overflow) {
		_, err := set.Stop()
		stopped <- err
		panic("afterwards")
	}))
	must(t, set.Start())
	count.Inc()
	must(t, receive(t, stopped))
	wantFailure(t, set.Close(), "afterwards")
}

func TestHandlersOfARestartedSetRunOneAtATime(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	set, returned := stoppedSet(t, papi.Process, p+"count"), make(chan int64, 2)
	must(t, set.OnOverflow(p+"count", 1, func(o papi.Overflow) {
		if o.Value == 1 {
			stopValues(t, set)
			must(t, set.Start())
			count.Add(2)
			stopValues(t, set)
			time.Sleep(5 * time.Millisecond)
		}
		returned <- o.Value
	}))
	must(t, set.Start())
	count.Inc()
	if first, second := receive(t, returned), receive(t, returned); first != 1 || second != 2 {
		t.Errorf("the handler for %d returned before that for %d", first, second)
	}
}

func TestInlineHandlerRunsInsideTheIncrementButNotInsideItself(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	set, stacks := stoppedSet(t, papi.Process, p+"count"), make(chan string, 2)
	must(t, set.OnOverflow(p+"count", 1, func(o papi.Overflow) {
		text := make([]byte, 1<<14)
		stacks <- string(text[:runtime.Stack(text, false)])
		if o.Value == 1 {
			count.Inc()
		}
	}, papi.Inline))
	must(t, set.Start())
	count.Inc()
	if first, second := receive(t, stacks), receive(t, stacks); !strings.Contains(first, "testing.tRunner") || strings.Contains(second, "testing.tRunner") {
		t.Errorf("the handler ran on\n%s\nand then on\n%s", first, second)
	}
}

func TestOverflowsAreMergedBehindASlowHandler(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	run := startOverflows(t, papi.Process, p+"count", 1)
	run.mu.Lock()
	for range 20_000 {
		count.Inc()
	}
	run.mu.Unlock()
	if seen := run.finish(20_000); len(seen) > 2*4096 || seen[len(seen)-1].Value != 20_000 {
		t.Errorf("%d calls, the last at %d", len(seen), seen[len(seen)-1].Value)
	}
}

func TestStopReportsAHandlerThatFailed(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	for _, c := range []struct {
		fail    func()
		options []papi.OverflowOption
		words   string
	}{
		{func() { panic("oops") }, nil, "overflow_test.go"},
		{func() { panic("oops") }, []papi.OverflowOption{papi.Inline}, "oops"},
		{runtime.Goexit, nil, "ended the set's goroutine"},
	} {
		set := stoppedSet(t, papi.Process, p+"count")
		must(t, set.OnOverflow(p+"count", 1, func(papi.Overflow) { c.fail() }, c.options...))
		must(t, set.Start())
		count.Inc()
		values, err := set.Stop()
		wantInts(t, values, 1)
		wantFailure(t, err, c.words)
		must(t, set.Close())
	}
}

func TestOnOverflowReplacesRemovesAndRefuses(t *testing.T) {
	lib, p := newLibrary(t)
	a, b := lib.Counter("a"), lib.Counter("b")
	lib.Gauge("level")
	lib.Recorder("size")
	set := stoppedSet(t, papi.Process, under(p, "a", "b", "level", "size:MED")...)
	var calls []string
	note := func(name string) func(papi.Overflow) { return func(papi.Overflow) { calls = append(calls, name) } }
	wantFailure(t, set.OnOverflow(p+"a", 0, note("")), "positive")
	wantError(t, set.OnOverflow(p+"c", 1, note("")), papi.ErrUnknownEvent, "not in the event set")
	wantFailure(t, set.OnOverflow(p+"size:MED", 1, note("")), "quantile")
	wantFailure(t, set.OnOverflow(p+"level", 1, note(""), papi.Inline), "polled")
	must(t, set.OnOverflow(p+"a", 1, note("replaced")))
	must(t, set.OnOverflow(p+"a", 1, note("kept")))
	must(t, set.OnOverflow(p+"b", 1, note("removed")))
	must(t, set.OnOverflow(p+"b", 0, nil))
	must(t, set.Start())
	wantError(t, set.OnOverflow(p+"a", 1, nil), papi.ErrRunning)
	a.Inc()
	b.Inc()
	if stopValues(t, set); !slices.Equal(calls, []string{"kept"}) {
		t.Errorf("got %q", calls)
	}
}
