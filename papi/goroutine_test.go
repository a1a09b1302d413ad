//go:build !sdeoff

package papi_test

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// wander gives the scheduler every chance to move the goroutine between its increments.
func wander(count *sde.Counter, amount int) {
	for step := range 6 {
		count.Add(int64(amount))
		if runtime.Gosched(); step%2 == 0 {
			time.Sleep(time.Duration(amount%7) * 100 * time.Microsecond)
		}
	}
}

func TestEachRequestReadsItsOwnAmount(t *testing.T) {
	lib, p := newLibrary(t)
	count, leaked, w := lib.Counter("count"), lib.Region("leaked"), watchRegions(t, p, []string{p + "count"})
	serve := func(round string) {
		together(200, func(i int) {
			defer lib.Region(round + strconv.Itoa(i)).Begin().End()
			values, err := papi.Measure(papi.Goroutine, func() { wander(count, i) }, p+"count")
			if err != nil {
				t.Error(err)
				return
			}
			wantInts(t, values, int64(6*i))
		})
		report := w.Report()
		for i := range 200 {
			wantInts(t, w.pathIn(report, round+strconv.Itoa(i)).Events, int64(6*i))
		}
	}
	serve("before")

	// The sets stay reachable, so that it is not the collector that stops them.
	sets := make([]*papi.EventSet, 0, 50_000)
	for len(sets) < cap(sets) {
		batch := sets[len(sets) : len(sets)+100]
		together(200, func(i int) {
			if i >= len(batch) {
				leaked.Begin()
			} else if batch[i], _ = papi.NewEventSet(papi.Goroutine, p+"count"); batch[i].Start() != nil {
				t.Error("a set did not start")
			}
			count.Inc()
		})
		sets = sets[:len(sets)+len(batch)]
	}
	serve("after")
	if got := w.path("leaked"); got.Unfinished != 50_000 || got.Events[0].Float() != 50_000 {
		t.Errorf("got %+v", got)
	}
	for _, set := range sets {
		wantInts(t, read(t, set), 1)
		must(t, set.Close())
	}
}

func TestGoroutineAndThreadScopeCountEveryPushEvent(t *testing.T) {
	for _, scope := range []papi.Scope{papi.Goroutine, papi.Thread} {
		lib, p := newLibrary(t)
		codes, busy, size := lib.CounterVec("codes", []string{"code"}), lib.FloatCounter("busy"), lib.Recorder("size")
		lib.Group("all", sde.Sum, "codes", "busy")
		work := func(x float64) {
			codes.With("200").Add(int64(x))
			codes.With("404").Inc()
			busy.Add(x / 4)
			size.Record(x)
		}
		work(1000)
		set := startSet(t, scope, under(p, "codes", "codes{code=200}", "busy", "all", "size:CNT", "size:SUM", "size:MAX", "late?")...)
		late := lib.Counter("late")
		for range 2 {
			work(2)
			elsewhere(func() { work(500) })
			work(3)
			late.Inc()
			elsewhere(func() { wantFloats(t, read(t, set), 7, 5, 1.25, 8.25, 2, 5, 3, 1) })
			stopValues(t, set)
			work(100)
			must(t, set.Start())
		}
		must(t, set.Close())
	}
}

func TestGoroutineScopeRefusesWhatItCannotAttribute(t *testing.T) {
	lib, p := newLibrary(t)
	sde.Var(lib, "pulled", new(int), sde.Cumulative)
	lib.Gauge("level")
	lib.Counter("pushed")
	lib.Group("mixed", sde.Sum, "pushed", "pulled")
	sde.NewCountingSet[int](lib, "keys")
	for _, event := range append(under(p, "pulled", "level", "mixed", "keys"), "go:::/gc/heap/allocs:bytes") {
		wantRefusal(t, papi.Goroutine, event, papi.ErrScope, "papi.Process")
	}
	set := startSet(t, papi.Goroutine, p+"late?")
	lib.Gauge("late")
	wantError(t, read(t, set)[0].Err(), papi.ErrScope, "papi.Process")
}

func TestGoroutineSetsNestAndOverlap(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	first := startSet(t, papi.Goroutine, p+"count")
	count.Add(1)
	second := startSet(t, papi.Goroutine, p+"count")
	count.Add(10)
	elsewhere(func() { stopValues(t, first) })
	count.Add(100)
	wantInts(t, append(read(t, first), read(t, second)...), 11, 110)
}

func TestThreadSetIsStoppedByItsOwnGoroutine(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	set, parent := startSet(t, papi.Thread, p+"count"), sde.Capture()
	elsewhere(func() {
		defer parent.Attach().End()
		count.Add(100)
		_, err := set.Stop()
		wantFailure(t, err, "goroutine that started it")
	})
	count.Inc()
	wantInts(t, stopValues(t, set), 1)
}

func TestFannedOutRequestsAddUp(t *testing.T) {
	lib, p := newLibrary(t)
	count, part, w := lib.Counter("count"), lib.Region("part"), watchRegions(t, p, []string{p + "count"})
	var fanOut func(amount int64, levels int)
	fanOut = func(amount int64, levels int) {
		count.Add(amount)
		parent := sde.Capture()
		together(3*min(levels, 1), func(int) {
			count.Add(1e6)
			attachment := parent.Attach()
			fanOut(amount, levels-1)
			span := part.Begin()
			count.Add(amount)
			span.End()
			attachment.End()
			count.Add(1e6)
		})
	}
	together(10, func(i int) {
		defer lib.Region(strconv.Itoa(i)).Begin().End()
		values, _ := papi.Measure(papi.Goroutine, func() { fanOut(int64(i), 2) }, p+"count")
		wantInts(t, values, int64(25*i))
	})
	for i := range 10 {
		request, parts := w.path(strconv.Itoa(i)), w.path(strconv.Itoa(i), "part")
		wantInts(t, append(request.Events, parts.Events...), int64(25*i), int64(12*i))
		if request.Visits != 1 || parts.Visits != 12 || request.Exclusive != request.Inclusive {
			t.Errorf("got %+v around %+v", request, parts)
		}
	}
}

func TestAttachingCountsOnceAndOnlyWhileTheSetRuns(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	set := startSet(t, papi.Goroutine, p+"count")
	parent := sde.Capture()
	work := func() {
		defer parent.Attach().End()
		count.Inc()
	}
	work() // as a pool does when it runs a task on the caller's goroutine
	count.Inc()
	elsewhere(work)
	wantInts(t, stopValues(t, set), 3)
	must(t, set.Start())
	elsewhere(work)
	wantInts(t, read(t, set), 0)
}

func TestNestedAttachmentsCountOnce(t *testing.T) {
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	set, parent := startSet(t, papi.Goroutine, p+"count"), sde.Capture()
	elsewhere(func() {
		first, second := parent.Attach(), parent.Attach()
		count.Add(1)
		second.End()
		count.Add(10)
		first.End()
		count.Add(100)
	})
	wantInts(t, read(t, set), 11)
}
