//go:build !sdeoff

package papi_test

import (
	"context"
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestRegionsNeverRunCallbacks(t *testing.T) {
	lib, p := newLibrary(t)
	called := func() int { t.Error("a callback ran"); return 0 }
	sde.Func(lib, "early", called, sde.Instant)
	lib.Group("group", sde.Sum, "early")
	for _, event := range []string{"early", "group"} {
		_, err := papi.WatchRegions([]string{p + event}, papi.RegionScope(papi.Process))
		wantError(t, err, papi.ErrScope)
	}
	watch, err := papi.WatchRegions([]string{p + "late?"}, papi.RegionScope(papi.Process))
	must(t, err)
	sde.Func(lib, "late", called, sde.Instant)
	lib.Region("r").Begin().End()
	wantError(t, watch.Stop().Paths[0].Events[0].Err(), papi.ErrScope, "callback")
}

func TestClosingASetThatFailedToOpen(t *testing.T) {
	set, _ := papi.NewEventSet(papi.Process, "sde:::no::such")
	must(t, set.Close())
}

func TestOverflowInABubbleHearsUpdatesFromOutside(t *testing.T) {
	lib, p := newLibrary(t)
	hits := lib.Counter("hits")
	var started, updated, crossed atomic.Int64
	go func() {
		for started.Load() == 0 {
			runtime.Gosched()
		}
		hits.Add(30)
		updated.Store(1)
	}()
	synctest.Test(t, func(t *testing.T) {
		set, err := papi.NewEventSet(papi.Process, p+"hits")
		must(t, err)
		must(t, set.OnOverflow(p+"hits", 10, func(o papi.Overflow) { crossed.Add(o.Crossed) }))
		must(t, set.Start())
		for started.Store(1); updated.Load() == 0; {
			runtime.Gosched()
		}
		if time.Sleep(time.Second); crossed.Load() != 3 {
			t.Errorf("%d multiples were reported", crossed.Load())
		}
		_, err = set.Stop() // and left for its finalizer, outside the bubble
		must(t, err)
	})
	liveHeap()
}

func TestWatchLeavesABubblesClockAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		watch, err := papi.WatchRegions(nil)
		must(t, err)
		if watch.Stop(); time.Since(began) != 0 {
			t.Errorf("the clock moved by %v", time.Since(began))
		}
	})
}

func TestImpatientSnapshotDisturbsNobody(t *testing.T) {
	t.Parallel()
	lib, p := newLibrary(t)
	var done atomic.Int64
	sde.Func(lib, "slow", func() int64 { time.Sleep(50 * time.Millisecond); return done.Load() }, sde.Cumulative)
	giveUp := func() {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, _ = papi.Snapshot(ctx, p+"slow")
	}
	giveUp()
	set := startSet(t, papi.Process, p+"slow")
	done.Store(100)
	giveUp()
	wantInts(t, pointValues(snapshot(t.Context(), t, p+"slow")...), 100)
	done.Store(200)
	giveUp()
	lib.Close()
	if v := read(t, set)[0]; v.Float() != 200 || !v.Exact() {
		t.Errorf("got %v", v)
	}
}

func TestListenersDoNotHearClosedLibraries(t *testing.T) {
	lib, p := newLibrary(t)
	hits := lib.CounterVec("hits", []string{"code"})
	set := startSet(t, papi.Goroutine, p+"hits")
	hits.With("200").Add(10)
	lib.Close()
	hits.With("200").Add(1000)
	hits.With("404").Add(1000)
	wantInts(t, read(t, set), 10)
}

func TestStructIsReadWhileItIsDeclared(t *testing.T) {
	name, p := uniqueName()
	set := startSet(t, papi.Process, p+"s.A?")
	type stats struct{ A, B, C, D, E, F, G, Falling int64 }
	var calls atomic.Int64
	var wg sync.WaitGroup
	wg.Go(func() {
		for range 2000 {
			lib := sde.NewLibrary(name)
			sde.Struct(lib, "s", func() stats { return stats{A: 7, Falling: -calls.Add(1)} }, sde.Totals("Falling"))
			lib.Close()
		}
		calls.Store(math.MinInt32)
	})
	for calls.Load() >= 0 {
		if v := read(t, set)[0]; v.Err() == nil && v.Float() != 7 {
			t.Errorf("got %v", v)
		}
	}
	wg.Wait()
}

func TestNumbersAtTheEdgesAreRightOrMarked(t *testing.T) {
	lib, p := newLibrary(t)
	unlimited, limit, bytes := int64(math.MaxInt64), int64(math.MaxInt64), uint64(1<<63-50)
	sde.Var(lib, "limit", &unlimited, sde.Instant, sde.Combine(sde.Sum))
	sde.Var(lib, "limit", &limit, sde.Instant, sde.Combine(sde.Sum))
	sde.Var(lib, "bytes", &bytes, sde.Cumulative)
	hits, huge, endless := lib.Counter("hits"), lib.Recorder("huge"), lib.Recorder("endless")
	huge.Record(9.2e18)
	endless.Record(math.MaxFloat64)
	endless.Record(math.MaxFloat64)
	set := startSet(t, papi.Process, p+"hits", p+"bytes", p+"limit", p+"endless:SUM", p+"hits{cod=200}?", p+"huge:SUM")
	hits.Add(math.MaxInt64)
	hits.Inc()
	bytes += 100
	huge.Record(5)
	endless.Record(5)
	values := read(t, set)
	wantFloats(t, values[:5], 1<<63, 100, 1<<64, invalid, invalid)
	if values[5].Marks() != papi.OutOfRange {
		t.Errorf("the sum is %v", values[5])
	}
	must(t, set.Reset())
	bytes += 3
	hits.Add(4)
	wantInts(t, read(t, set)[:2], 4, 3)
}

func TestPatternsAsPeopleTypeThem(t *testing.T) {
	name, p := uniqueName()
	requests := openLibrary(t, name).CounterVec("requests", []string{"code"})
	requests.With("200").Add(2)
	requests.With("404").Add(4)
	for _, pattern := range []string{"sde::" + name + "::*", " SDE:::" + name + "::req*? ", "*" + name + "::*"} {
		wantInts(t, pointValues(snapshot(t.Context(), t, pattern)...), 2, 4)
	}
	wantInts(t, pointValues(snapshot(t.Context(), t, p+"req*{code=404}")...), 4)
	_, err := papi.Snapshot(t.Context(), p+"*:P99")
	wantError(t, err, papi.ErrBadName, "statistic")
	for typed, advice := range map[string]string{
		p + "*":                          "patterns",
		p + "requests/" + p + "requests": "spaces around",
		"go:::/sched/goroutines-created": "did you mean go:::/sched/goroutines-created:goroutines",
	} {
		if _, err := papi.NewEventSet(papi.Process, typed); err == nil {
			t.Errorf("%s was accepted", typed)
		} else {
			wantError(t, err, err, advice)
		}
	}
}

func TestManyInstancesAreEachFoundByLabel(t *testing.T) {
	const instances = 3000
	name, p := uniqueName()
	var events []string
	var want []int64
	for i := range int64(instances) {
		lib := openLibrary(t, name, sde.Label("id", strconv.FormatInt(10_000+i, 10)))
		lib.Counter("hits").Add(i)
		lib.Group("all", sde.Sum, "hits")
		events, want = append(events, p+"hits{id="+strconv.FormatInt(10_000+i, 10)+"}"), append(want, i)
		if i%10 == 0 {
			lib.Close()
		}
	}
	wantInts(t, pointValues(snapshot(t.Context(), t, p+"all")...), want...)
	set := startSet(t, papi.Process, events...)
	openLibrary(t, name, sde.Label("id", "10000")).Counter("hits").Add(5)
	wantInts(t, read(t, set)[:2], 5, 0)
}
