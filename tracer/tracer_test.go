//go:build !sdeoff

package tracer_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

var whole trace.Window

func TestRegionsFlowsAndBarriers(t *testing.T) {
	lib := library(t, sde.Label("pool", "a,b"))
	work, idle, task, step := lib.Region("work"), lib.Region("idle", sde.Wait), lib.Flow("task"), lib.Barrier("step")
	before := work.Begin()
	file := record(t, func() {
		inParallel(1, func(int) {
			sde.NameGoroutine("sender")
			defer work.Begin().End()
			task.Send(math.MaxUint64, 100)
			idle.Begin() // its End is skipped
		})
		before.End()
		task.Await().Recv(math.MaxUint64)
		task.Await().End()
		step.Begin(3, 2).End()
		work.Begin()
	})
	expectStory(t, strings.ReplaceAll(story(t, whole, file), `{pool="a,b"}`, "*"),
		"sender: enter lib::work*", "sender: send lib::task* 18446744073709551615 100",
		"sender: enter lib::idle*", "sender: leave lib::idle*", "sender: leave lib::work*",
		"enter lib::task*", "receive lib::task* 18446744073709551615 0", "leave lib::task*",
		"enter lib::task*", "leave lib::task*",
		"enter lib::step* 3 2", "leave lib::step*",
		"enter lib::work*", "leave lib::work*?")

	want := map[string]trace.Role{"work": trace.Work, "idle": trace.Wait, "task": trace.Flow, "step": trace.Barrier}
	r := read(t, whole, func(d *trace.Definitions, e *trace.Event, _ int) {
		if r := d.Regions[e.Ref]; r.Role != want[r.Name] {
			t.Errorf("%v has the role %v", r, r.Role)
		}
	}, file)
	if status := r.Status(); status.Incomplete || status.Notes != nil {
		t.Errorf("the status is %+v", status)
	}
}

func TestEndOnAnotherGoroutine(t *testing.T) {
	lib := library(t)
	a, b := lib.Region("a"), lib.Region("b")
	file := record(t, func() {
		span := a.Begin()
		inParallel(1, func(int) { span.End() })
		b.Begin().End()
	})
	expectStory(t, story(t, whole, file), "enter lib::a", "leave lib::a?", "enter lib::b", "leave lib::b")
}

func TestNameFromBeforeStartIsNotInherited(t *testing.T) {
	r := library(t).Region("r")
	var file []byte
	inParallel(1, func(int) {
		sde.NameGoroutine("early")
		file = record(t, func() { r.Begin().End() })
	})
	expectStory(t, story(t, whole, file), "early: enter lib::r", "early: leave lib::r")
	file = record(t, func() { inParallel(100, func(int) { r.Begin().End() }) })
	if got := story(t, whole, file); strings.Contains(got, "early") {
		t.Errorf("another goroutine has the name:\n%s", got)
	}
}

func TestTracersKeepTheirOwnFilters(t *testing.T) {
	lib := library(t)
	outer, inner, task := lib.Region("outer"), lib.Region("inner"), lib.Flow("task")
	var second []byte
	first := record(t, func() {
		second = record(t, func() {
			defer outer.Begin().End()
			inner.Begin().End()
			task.Send(1, 2)
		}, tracer.Only("lib::*er"), tracer.Except("*::inner"))
	}, tracer.Except("lib::outer"))
	expectStory(t, story(t, whole, first), "enter lib::inner", "leave lib::inner", "send lib::task 1 2")
	expectStory(t, story(t, whole, second), "enter lib::outer", "leave lib::outer")
}

func TestWatchThatJoinsLaterSeesTheTracedParents(t *testing.T) {
	lib := library(t)
	outer, inner := lib.Region("outer"), lib.Region("inner")
	var report *papi.RegionReport
	file := record(t, func() {
		defer outer.Begin().End()
		watch, err := papi.WatchRegions(nil)
		must(t, err)
		inner.Begin().End()
		report = watch.Stop()
	})
	expectStory(t, story(t, whole, file), "enter lib::outer", "enter lib::inner", "leave lib::inner", "leave lib::outer")
	if totals, ok := report.Find("lib::outer", "lib::inner"); !ok || totals.Visits != 1 {
		t.Errorf("the watch has:\n%v", report)
	}
}

func TestStartRefuses(t *testing.T) {
	for name, option := range map[string]tracer.Option{
		"wait": tracer.MaxWait(-1), "ring": tracer.Ring(1), "rank": tracer.Rank(-1),
		"interval": tracer.Counters(0, "go:::/gc/heap/allocs:bytes"), "event": tracer.CountersAtRegions("sde:::no::such"),
	} {
		if _, err := tracer.Start(io.Discard, option); err == nil {
			t.Errorf("a bad %s is accepted", name)
		}
	}
	if _, err := tracer.Start(nil); err == nil {
		t.Error("no writer is accepted")
	}
	for range 4 {
		start(t, io.Discard)
	}
	if _, err := tracer.Start(io.Discard); err == nil {
		t.Error("a fifth tracer is accepted")
	}
}

func TestProcessesReadAsOneRun(t *testing.T) {
	task := library(t).Flow("task")
	t.Setenv("SDE_RANK", "1")
	sender := record(t, func() { task.Send(7, 8) })
	time.Sleep(20 * time.Millisecond)
	receiver := record(t, func() { task.Await().Recv(7) }, tracer.Rank(0))

	var sent trace.Event
	r := read(t, whole, func(d *trace.Definitions, e *trace.Event, _ int) {
		rank := d.Processes[d.Locations[e.Location].Process].Rank
		if e.Kind == trace.Send && rank == 1 {
			sent = *e
		} else if rank != 0 || e.Ref != sent.Ref || e.Time-sent.Time < 20*time.Millisecond {
			t.Errorf("rank %d has %+v after %+v", rank, *e, sent)
		}
	}, receiver, sender)
	host, _ := os.Hostname()
	if d := r.Definitions(); len(d.Locations) != 2 || d.Processes[0].PID != os.Getpid() || d.Processes[0].Host != host || time.Since(d.Origin).Abs() > time.Minute {
		t.Errorf("the definitions are %+v", d)
	}
}

func TestMigratingGoroutinesLoseNothing(t *testing.T) {
	const goroutines, depth = 8, 5
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	lib := library(t)
	var regions [depth]*sde.Region
	for i := range regions {
		regions[i] = lib.Region(string(rune('0' + i)))
	}
	rounds := scaled(10_000_000) / goroutines / depth
	var moves [goroutines]int
	file := record(t, func() {
		inParallel(goroutines, func(g int) {
			var spans [depth]sde.Span
			for round := range rounds {
				if g == 0 && round == rounds/2 {
					runtime.GOMAXPROCS(6)
				}
				for i, r := range regions {
					spans[i] = r.Begin()
				}
				if round%50 == 0 && changesP(runtime.Gosched) {
					moves[g]++
				}
				for i := range spans {
					spans[depth-1-i].End()
				}
			}
		})
	})
	counts := map[int32]int{}
	read(t, whole, func(d *trace.Definitions, e *trace.Event, depth int) {
		if r := &d.Regions[e.Ref]; r.Role != trace.Tracer {
			if counts[e.Location]++; e.Flags != 0 || int(r.Name[0]-'0') != depth {
				t.Fatalf("%+v of %v is at depth %d", *e, r, depth)
			}
		}
	}, file)
	for g := range goroutines {
		if got := counts[int32(g)]; got != 2*depth*rounds {
			t.Errorf("a goroutine has %d events, want %d", got, 2*depth*rounds)
		}
	}
	if t.Log("moves between Ps:", moves); rt.Fast() && moves == [goroutines]int{} {
		t.Error("no goroutine moved")
	}
}

func changesP(step func()) bool {
	before := rt.Pin()
	rt.Unpin()
	step()
	defer rt.Unpin()
	return rt.Pin() != before
}

func TestDurationsAgreeWithTheMonotonicClock(t *testing.T) {
	t.Parallel()
	r := library(t).Region("ten seconds")
	var least, most time.Duration
	file := record(t, func() {
		outside := time.Now()
		span := r.Begin()
		inside := time.Now()
		time.Sleep(10 * time.Second)
		least = time.Since(inside)
		span.End()
		most = time.Since(outside)
	}, tracer.Only("lib::ten seconds"))
	var traced time.Duration
	read(t, whole, func(_ *trace.Definitions, e *trace.Event, _ int) { traced = e.Time - traced }, file)
	t.Logf("traced %v; the clock says %v to %v", traced, least, most)
	if traced < least-least/1000 || traced > most+most/1000 {
		t.Error("that is off by more than 0.1%")
	}
}

func TestWindowKnowsTheRegionsAroundIt(t *testing.T) {
	lib := library(t)
	blocked, outer, busy, mark := lib.Barrier("blocked"), lib.Region("outer"), lib.Region("busy"), lib.Region("mark")
	noise := func() {
		for range 2500 { // more than a buffer holds
			busy.Begin().End()
		}
		time.Sleep(20 * time.Millisecond) // longer than a tick of the coarsest clock
	}
	file := record(t, func() {
		sde.NameGoroutine("main")
		defer blocked.Begin(4, 2).End()
		inParallel(1, func(int) {
			defer outer.Begin().End()
			noise()
			span := mark.Begin()
			time.Sleep(20 * time.Millisecond)
			span.End()
			time.Sleep(20 * time.Millisecond)
			noise()
		})
	})
	var marks []time.Duration
	read(t, whole, func(d *trace.Definitions, e *trace.Event, _ int) {
		if d.Regions[e.Ref].Name == "mark" {
			marks = append(marks, e.Time)
		}
	}, file)
	expect := func(window trace.Window, inner ...string) {
		t.Helper()
		var main, other string
		for line := range strings.Lines(story(t, window, file)) {
			if rest, ok := strings.CutPrefix(line, "main: "); ok {
				main += rest
			} else {
				other += line
			}
		}
		expectStory(t, main, "enter lib::blocked 4 2?", "leave lib::blocked?")
		expectStory(t, other, "enter lib::outer?", inner[0], inner[1], "leave lib::outer?")
	}
	expect(trace.Window{From: marks[0], To: marks[1]}, "enter lib::mark", "leave lib::mark")
	expect(trace.Window{From: marks[0] + 1, To: marks[1] - 1}, "enter lib::mark?", "leave lib::mark?")
}

func TestCountersAtRegions(t *testing.T) {
	lib := library(t)
	r, hits := lib.Region("r"), lib.Counter("hits")
	lib.Gauge("load").Set(0.5)
	file := record(t, func() {
		defer r.Begin().End()
		hits.Add(3)
	}, tracer.CountersAtRegions("sde:::lib::hits", "sde:::lib::load"), tracer.CountersAtRegions("sde:::lib::later?"))
	expectStory(t, story(t, whole, file),
		"enter lib::r", "sde:::lib::hits = 0", "sde:::lib::load = 0.5", "sde:::lib::later? = NaN",
		"sde:::lib::hits = 3", "sde:::lib::load = 0.5", "sde:::lib::later? = NaN", "leave lib::r")
}

// A region may begin under the lock that a callback takes.
func TestCountersAtRegionsRunNoCallbacks(t *testing.T) {
	lib := library(t)
	sde.Func(lib, "early", func() int { return 1 }, sde.Instant)
	tr, err := tracer.Start(io.Discard, tracer.CountersAtRegions("twice=2 * sde:::lib::early"))
	if err == nil {
		must(t, tr.Stop())
	}
	if !errors.Is(err, papi.ErrScope) {
		t.Errorf("Start says %v", err)
	}
	file := record(t, func() {
		sde.Func(lib, "late", func() int { return 1 }, sde.Instant)
		lib.Region("r").Begin().End()
	}, tracer.CountersAtRegions("sde:::lib::late?"))
	expectStory(t, story(t, whole, file), "enter lib::r", "sde:::lib::late? = NaN", "sde:::lib::late? = NaN", "leave lib::r")
}

// Goroutines keep their stacks of regions, which must not keep a ring.
func TestStoppedTracerIsCollected(t *testing.T) {
	r := library(t).Region("r")
	tr, err := tracer.Start(nil, tracer.Ring(tracer.MinRing))
	must(t, err)
	r.Begin().End()
	defer r.Begin().End()
	must(t, tr.Stop())
	stopped := weak.Make(tr)
	eventually(t, "it is collected", func() bool { runtime.GC(); return stopped.Value() == nil })
}

func TestCountersAtAnInterval(t *testing.T) {
	lib := library(t)
	level, readings := lib.Gauge("level", sde.Unit("By")), make(chan struct{})
	sde.Func(lib, "probe", func() int {
		select {
		case readings <- struct{}{}:
		default:
		}
		return 0
	}, sde.Instant)
	file := record(t, func() {
		for _, x := range []float64{-2, 1 << 40} {
			level.Set(x)
			<-readings
			<-readings
		}
		level.Set(9)
	}, tracer.Counters(time.Millisecond, "sde:::lib::level", "sde:::lib::probe"))
	var levels []float64
	read(t, whole, func(d *trace.Definitions, e *trace.Event, _ int) {
		isLevel := d.Metrics[e.Ref] == trace.Metric{Name: "sde:::lib::level", Unit: "By"}
		if isLevel && e.Float() != 0 && d.Locations[e.Location].Kind == trace.WholeProcess {
			levels = append(levels, e.Float())
		}
	}, file)
	if levels = slices.Compact(levels); !slices.Equal(levels, []float64{-2, 1 << 40, 9}) {
		t.Errorf("the track is %v", levels)
	}
}

func TestTracingAllocatesNothing(t *testing.T) {
	if !rt.Fast() {
		t.Skip("the portable way to find a goroutine allocates")
	}
	lib := library(t)
	r, task, step := lib.Region("r"), lib.Flow("task"), lib.Barrier("step")
	start(t, io.Discard)
	if n := testing.AllocsPerRun(100_000, func() {
		r.Begin().End()
		task.Send(1, 2)
		task.Await().Recv(1)
		step.Begin(1, 2).End()
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestFlightRecorder(t *testing.T) {
	lib := library(t)
	outer, task, errs := lib.Region("outer"), lib.Flow("task"), lib.Counter("errors")
	tr := start(t, nil, tracer.Ring(tracer.MinRing))
	var dump bytes.Buffer
	set, err := papi.NewEventSet(papi.Process, "sde:::lib::errors")
	must(t, err)
	defer set.Close()
	must(t, set.OnOverflow("sde:::lib::errors", 1, func(papi.Overflow) { _, err = tr.WriteTo(&dump) }, papi.Inline))
	must(t, set.Start())

	const last = 1<<60 + 35_000
	span := outer.Begin()
	for id := uint64(1 << 60); id <= last; id++ {
		task.Send(id, 0)
	}
	errs.Inc()
	must(t, err)
	span.End()

	var first, latest uint64
	r := read(t, whole, func(d *trace.Definitions, e *trace.Event, depth int) {
		switch {
		case e.Kind != trace.Send && d.Regions[e.Ref].Name == "outer":
		case e.Kind != trace.Send || depth != 1 || latest != 0 && e.ID != latest+1:
			t.Fatalf("%+v at depth %d follows message %d", *e, depth, latest)
		default:
			first, latest = cmp.Or(first, e.ID), e.ID
		}
	}, dump.Bytes())
	if kept := latest - first; latest != last || kept < 5000 || kept > 30_000 || dump.Len() > tracer.MinRing+4096 || r.Status().Incomplete {
		t.Errorf("%d bytes hold messages %d to %d of %d; %+v", dump.Len(), first, latest, uint64(last), r.Status())
	}
}

func TestFlightRecorderWritesAtStop(t *testing.T) {
	r := library(t).Region("r")
	expectStory(t, story(t, whole, record(t, func() { r.Begin().End() }, tracer.Ring(tracer.MinRing))), "enter lib::r", "leave lib::r")
	if _, err := start(t, io.Discard).WriteTo(io.Discard); err == nil {
		t.Error("WriteTo works without a ring")
	}
}
