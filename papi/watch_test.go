//go:build !sdeoff

package papi_test

import (
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// A watched finds the paths of one library's regions.
type watched struct {
	*papi.RegionWatch
	t       *testing.T
	library string
}

func watchRegions(t *testing.T, prefix string, events []string, options ...papi.RegionOption) watched {
	t.Helper()
	w, err := papi.WatchRegions(events, options...)
	must(t, err)
	t.Cleanup(func() { w.Stop() })
	return watched{w, t, libraryName(t, prefix) + "::"}
}

func (w watched) path(names ...string) papi.RegionTotals {
	w.t.Helper()
	return w.pathIn(w.Report(), names...)
}

func (w watched) pathIn(report *papi.RegionReport, names ...string) papi.RegionTotals {
	w.t.Helper()
	totals, found := report.Find(under(w.library, names...)...)
	if !found {
		w.t.Fatalf("no path %q in\n%v", names, report)
	}
	return totals
}

func (w watched) want(visits int64, partial bool, names ...string) papi.RegionTotals {
	w.t.Helper()
	got := w.path(names...)
	if got.Visits != visits || got.Partial != partial {
		w.t.Errorf("%q has %d visits and Partial is %v, want %d and %v", names, got.Visits, got.Partial, visits, partial)
	}
	return got
}

func visit(r *sde.Region, work func()) {
	defer r.Begin().End()
	work()
}

func TestRegionTimes(t *testing.T) {
	lib, p := newLibrary(t)
	outer, inner, w := lib.Region("outer"), lib.Region("inner", sde.Wait), watchRegions(t, p, nil)
	began := time.Now()
	visit(outer, func() {
		time.Sleep(2 * time.Millisecond)
		for _, ms := range []int{1, 9, 3} {
			visit(inner, func() { time.Sleep(time.Duration(ms) * time.Millisecond) })
		}
	})
	elapsed := time.Since(began).Seconds()
	w.Stop()
	o, i := w.want(1, false, "outer"), w.want(3, false, "outer", "inner")
	const slack = 0.98 // for the clock's calibration and the buckets
	for claim, holds := range map[string]bool{
		"inclusive times cover the sleeps":     i.Inclusive > 0.013*slack && o.Inclusive*slack < elapsed,
		"exclusive time covers the own sleep":  o.Exclusive > 0.002*slack && i.Exclusive == i.Inclusive,
		"exclusive and inner time add up":      math.Abs(o.Exclusive+i.Inclusive-o.Inclusive) < 1e-9,
		"the quantiles are the three visits":   math.Abs(i.Min.Float()+i.Median.Float()+i.Max.Float()-i.Inclusive) < 0.01*i.Inclusive,
		"high quantiles are the longest visit": i.P90.Float() > 0.009*slack && i.P99.Float() > 0.009*slack,
		"only the inner region waits":          i.Wait && !o.Wait,
	} {
		if !holds {
			t.Errorf("it is not so that %s:\n%+v\n%+v", claim, o, i)
		}
	}
}

func TestRegionEventsInEachScope(t *testing.T) {
	for scope, others := range map[papi.Scope]float64{papi.Goroutine: 0, papi.Thread: 0, papi.Process: 100} {
		lib, p := newLibrary(t)
		count, busy, size := lib.CounterVec("count", []string{"by"}), lib.FloatCounter("busy"), lib.Recorder("size")
		lib.Group("both", sde.Sum, "count", "busy")
		outer, inner := lib.Region("outer"), lib.Region("inner")
		events := under(p, "count", "count{by=inner}", "busy", "both", "size:SUM", "busy / "+p+"size:CNT", "late?")
		w := watchRegions(t, p, events, papi.RegionScope(scope))
		count.With("nobody").Add(1000)
		for range 2 {
			visit(outer, func() {
				count.With("outer").Add(1)
				lib.Counter("late").Inc()
				visit(inner, func() {
					count.With("inner").Add(10)
					busy.Add(0.25)
					size.Record(7)
					elsewhere(func() { count.With("others").Add(100) })
				})
			})
		}
		w.Stop()
		visit(outer, count.With("outer").Inc)
		wantFloats(t, w.want(2, false, "outer").Events, 22+2*others, 20, 0.5, 22.5+2*others, 14, 0.25, 2)
		wantFloats(t, w.want(2, false, "outer", "inner").Events, 20+2*others, 20, 0.5, 20.5+2*others, 14, 0.25, 0)
	}
}

func TestRegionQuantilesAndPullEvents(t *testing.T) {
	lib, p := newLibrary(t)
	size, level, pulled := lib.Recorder("size"), lib.Gauge("level"), 50
	sde.Var(lib, "pulled", &pulled, sde.Cumulative)
	lib.Counter("count")
	lib.Group("max", sde.Max, "count")
	own := watchRegions(t, p, under(p, "size:MED", "size:MAX"))
	whole := watchRegions(t, p, under(p, "pulled", "level"), papi.RegionScope(papi.Process))
	for i := range 5 {
		size.Record(1000)
		pulled += 1000
		visit(lib.Region("step"), func() {
			size.Record(float64(i))
			level.Set(float64(i))
			pulled += 2
		})
	}
	wantInts(t, append(own.path("step").Events, whole.path("step").Events...), 2, 4, 10, 4)

	for event, scope := range map[string]papi.Scope{"pulled": papi.Goroutine, "max": papi.Goroutine, "level": papi.Thread, "size:MED": papi.Process} {
		_, err := papi.WatchRegions([]string{p + event}, papi.RegionScope(scope))
		wantError(t, err, papi.ErrScope, "RegionScope")
	}
	_, err := papi.WatchRegions([]string{p + "cuont"})
	wantError(t, err, papi.ErrUnknownEvent, "count")
}

func TestRegionsRefuseGroupsOfMixedKind(t *testing.T) {
	lib, p := newLibrary(t)
	lib.Counter("a")
	lib.Counter("b")
	lib.Gauge("level")
	lib.Group("max", sde.Max, "a", "b")
	lib.Group("mixed", sde.Sum, "a", "level")
	lib.Group("nested", sde.Max, "max")
	lib.Group("levels", sde.Max, "level")
	watchRegions(t, p, under(p, "levels"), papi.RegionScope(papi.Process))
	for _, event := range under(p, "max", "mixed", "nested") {
		_, err := papi.WatchRegions([]string{event}, papi.RegionScope(papi.Process))
		wantError(t, err, papi.ErrScope, "members")
	}
}

func TestRegionMisuseSpoilsNothingElse(t *testing.T) {
	type regions struct{ bad, inner *sde.Region }
	for name, c := range map[string]struct {
		misuse                     func(r regions)
		skipped, repeated, foreign int64
		visits                     int64
	}{
		"ended twice":     {func(r regions) { s := r.bad.Begin(); s.End(); s.End() }, 0, 1, 0, 1},
		"ended again":     {func(r regions) { s := r.bad.Begin(); s.End(); visit(r.bad, s.End) }, 0, 1, 0, 2},
		"out of order":    {func(r regions) { a, b := r.bad.Begin(), r.inner.Begin(); a.End(); b.End() }, 1, 1, 0, 1},
		"never ended":     {func(r regions) { visit(r.bad, func() { r.inner.Begin() }) }, 1, 0, 0, 1},
		"ended elsewhere": {func(r regions) { elsewhere(r.bad.Begin().End) }, 0, 0, 1, 0},
		"ended elsewhere, under another": {func(r regions) {
			s := r.bad.Begin()
			visit(r.inner, func() { elsewhere(s.End) })
		}, 0, 0, 1, 0},
		"ended by a panic": {func(r regions) {
			defer func() { _ = recover() }()
			visit(r.bad, func() { panic("expected") })
		}, 0, 0, 0, 1},
	} {
		for _, scope := range []papi.Scope{papi.Goroutine, papi.Thread, papi.Process} {
			t.Run(name+"/"+scope.String(), func(t *testing.T) {
				lib, p := newLibrary(t)
				count, w := lib.Counter("count"), watchRegions(t, p, []string{p + "count"}, papi.RegionScope(scope))
				causes := startSet(t, papi.Process, misuseEvent(t, p, "skipped-end"), misuseEvent(t, p, "repeated-end"), misuseEvent(t, p, "foreign-end"))
				visit(lib.Region("outer"), func() {
					c.misuse(regions{lib.Region("bad"), lib.Region("inner")})
					count.Add(10)
					visit(lib.Region("next"), count.Inc)
				})
				if got := w.Stop().Misuse; got != c.skipped+c.repeated+c.foreign {
					t.Errorf("Misuse is %d", got)
				}
				wantInts(t, read(t, causes), c.skipped, c.repeated, c.foreign)
				w.want(c.visits, c.foreign > 0, "outer", "bad")
				wantInts(t, append(w.want(1, false, "outer").Events, w.want(1, false, "outer", "next").Events...), 11, 1)
			})
		}
	}
}

func TestRegionLeftOpenByAnExitedGoroutine(t *testing.T) {
	for _, scope := range []papi.Scope{papi.Goroutine, papi.Process} {
		lib, p := newLibrary(t)
		count, leaked, next := lib.Counter("count"), lib.Region("leaked"), lib.Region("next")
		w := watchRegions(t, p, []string{p + "count"}, papi.RegionScope(scope))
		for range 100 {
			elsewhere(func() { leaked.Begin() })
			elsewhere(func() { visit(next, count.Inc) })
		}
		if got := w.want(0, true, "leaked"); got.Unfinished != 100 {
			t.Errorf("%d visits are unfinished", got.Unfinished)
		}
		wantInts(t, w.want(100, false, "next").Events, 100)
		// The exit is noticed when the runtime reuses the goroutine, which only the shortcuts can see.
		if n := w.Stop().Misuse; n > 100 || rt.Fast() && n == 0 {
			t.Errorf("Misuse is %d", n)
		}
	}
}

func TestWatchMarksWhatItSawInPart(t *testing.T) {
	for _, alreadyObserved := range []bool{false, true} {
		t.Run(strconv.FormatBool(alreadyObserved), func(t *testing.T) {
			lib, p := newLibrary(t)
			count, outer, inner := lib.Counter("count"), lib.Region("outer"), lib.Region("inner")
			if alreadyObserved {
				watchRegions(t, p, nil)
			}
			open := outer.Begin()
			w := watchRegions(t, p, []string{p + "count"})
			visit(inner, count.Inc)
			open.End()
			visit(lib.Region("whole"), count.Inc)
			last := lib.Region("last").Begin()
			report := w.Stop()
			last.End()

			w.want(0, true, "outer")
			w.want(1, false, "whole")
			w.want(0, true, "last")
			if alreadyObserved {
				wantInts(t, w.want(1, false, "outer", "inner").Events, 1)
			} else {
				wantInts(t, w.want(1, true, "inner").Events, 1)
			}
			if report.Misuse != 0 {
				t.Errorf("Misuse is %d", report.Misuse)
			}
		})
	}
}

func TestRegionOutlivesTheWatchThatSawItBegin(t *testing.T) {
	lib, p := newLibrary(t)
	first := watchRegions(t, p, nil)
	open := lib.Region("open").Begin()
	first.Stop()
	second := watchRegions(t, p, nil)
	open.End()
	visit(lib.Region("next"), func() {})
	second.want(0, true, "open")
	if second.want(1, false, "next"); second.Stop().Misuse != 0 {
		t.Error("it was taken for misuse")
	}
}

func TestWatchesComeAndGoAmidRegions(t *testing.T) {
	lib, p := newLibrary(t)
	count, outer, inner := lib.Counter("count"), lib.Region("outer"), lib.Region("inner")
	misuse := startSet(t, papi.Process, misuseEvent(t, p, "skipped-end"), misuseEvent(t, p, "repeated-end"), misuseEvent(t, p, "foreign-end"))
	work := func() { visit(outer, func() { visit(inner, count.Inc); runtime.Gosched() }) }
	churn := func() {
		var quit atomic.Bool
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(func() {
				for !quit.Load() {
					work()
				}
			})
		}
		for i := range 60 {
			w := watchRegions(t, p, []string{p + "count"}, papi.RegionScope([]papi.Scope{papi.Goroutine, papi.Thread, papi.Process}[i%3]))
			work()
			w.Stop()
		}
		quit.Store(true)
		wg.Wait()
	}
	churn()
	steady := watchRegions(t, p, []string{p + "count"})
	before := count.Value()
	churn()
	total := count.Value() - before
	wantInts(t, steady.want(total, false, "outer", "inner").Events, total)
	wantInts(t, read(t, misuse), 0, 0, 0)
	if steady.Stop(); region.Observed() {
		t.Error("regions are still followed after the last watch")
	}
}

func TestDeepRegionsFoldIntoOther(t *testing.T) {
	lib, p := newLibrary(t)
	count, step, w := lib.Counter("count"), lib.Region("step"), watchRegions(t, p, []string{p + "count"})
	var descend func(levels int)
	descend = func(levels int) {
		if levels > 0 {
			visit(step, func() { count.Inc(); descend(levels - 1) })
		}
	}
	descend(200)
	paths := w.Stop().Paths
	last := paths[len(paths)-1]
	if len(paths) != 129 || last.Path[128] != "(other)" || last.Visits != 1 || last.Exclusive != last.Inclusive {
		t.Fatalf("%d paths, ending in %+v", len(paths), last)
	}
	wantInts(t, append(paths[0].Events, last.Events...), 200, 72)
}

func TestGoroutineThatNeverEndsItsRegionsIsBounded(t *testing.T) {
	lib, p := newLibrary(t)
	leaked, w := lib.Region("leaked"), watchRegions(t, p, nil)
	misuse := startSet(t, papi.Process, misuseEvent(t, p, "over-limit"), misuseEvent(t, p, "skipped-end"))
	visit(lib.Region("outer"), func() {
		for range 65_535 + 10 {
			leaked.Begin()
		}
	})
	visit(lib.Region("next"), func() {})
	wantInts(t, read(t, misuse), 10, 65_535)
	w.want(1, false, "next")
}

func TestManyPathsFoldIntoOther(t *testing.T) {
	lib, p := newLibrary(t)
	count, known := lib.Counter("count"), lib.Region("known")
	unseen := known.Begin()
	w := watchRegions(t, p, []string{p + "count"})
	visitMany := func(from int) uint64 {
		for i := range 12_000 {
			visit(lib.Region(strconv.Itoa(from+i)), count.Inc)
		}
		return liveHeap()
	}
	var full, later uint64
	elsewhere(func() {
		visit(known, count.Inc)
		full, later = visitMany(0), visitMany(12_000)
		visit(known, count.Inc)
	})
	unseen.End()
	if later > full+full/4 {
		t.Errorf("the heap grew from %d to %d bytes", full, later)
	}
	report := w.Stop()
	other, _ := report.Find("(other)")
	if len(report.Paths) != 10_001 || other.Visits != 24_000-9_999 || other.Partial {
		t.Errorf("%d paths, and the others are %+v", len(report.Paths), other)
	}
	wantInts(t, append(w.want(2, true, "known").Events, other.Events...), 2, other.Visits)
}

func TestFlowsAndBarriersAreWaits(t *testing.T) {
	lib, p := newLibrary(t)
	task, step, w := lib.Flow("task"), lib.Barrier("step"), watchRegions(t, p, nil)
	queue := make(chan uint64, 3)
	visit(lib.Region("produce"), func() {
		for id := range uint64(3) {
			task.Send(id, 100)
			queue <- id
		}
		close(queue)
	})
	together(2, func(int) {
		defer step.Begin(1, 2).End()
		for {
			wait := task.Await()
			id, open := <-queue
			if !open {
				wait.End()
				return
			}
			wait.Recv(id)
		}
	})
	produce, barrier, flow := w.want(1, false, "produce"), w.want(2, false, "step"), w.want(5, false, "step", "task")
	if produce.Sent != 3 || produce.SentBytes != 300 || !barrier.Wait || !flow.Wait || w.Report().Misuse != 0 {
		t.Errorf("got %+v", w.Report().Paths)
	}
}

func TestInstancesOfALibraryShareTheirPaths(t *testing.T) {
	lib, p := newLibrary(t)
	twin := sibling(t, p, sde.Label("shard", "2"))
	w := watchRegions(t, p, nil)
	visit(lib.Region("get"), func() {})
	visit(twin.Region("get"), func() {})
	w.want(2, false, "get")
}
