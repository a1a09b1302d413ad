package waits_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/waits"
)

const (
	slow = iota
	quick
	idle
	flow
	barrier
	broadcast
)

// A run is a program's goroutines, each with its own clock in seconds.
type run struct {
	tracetest.Stream
	now []int
	ids uint64
}

func newRun(goroutines int) *run {
	r := &run{now: make([]int, goroutines)}
	r.Defined = trace.Definitions{Processes: []trace.Process{{}}, Regions: []trace.Region{
		{Name: "slow"}, {Name: "quick"}, {Name: "idle", Role: trace.Wait}, {Name: "flow", Role: trace.Flow},
		{Name: "barrier", Role: trace.Barrier}, {Name: "broadcast", Role: trace.Collective},
	}}
	for g := range goroutines {
		r.Defined.Locations = append(r.Defined.Locations, trace.Location{ID: uint64(g)})
	}
	return r
}

func (r *run) add(g int, kind trace.Kind, region int32) *trace.Event {
	r.Events = append(r.Events, trace.Event{Time: time.Duration(r.now[g]) * time.Second, Location: int32(g), Kind: kind, Ref: region, ID: r.ids})
	return &r.Events[len(r.Events)-1]
}

func (r *run) do(g int, region int32, seconds int) {
	r.add(g, trace.Enter, region)
	r.now[g] += seconds
	r.add(g, trace.Leave, region)
}

func (r *run) message(from, to int) {
	r.ids++
	r.add(from, trace.Send, flow)
	r.add(to, trace.Enter, flow)
	r.now[to] = max(r.now[to], r.now[from])
	r.add(to, trace.Receive, flow)
	r.add(to, trace.Leave, flow)
}

func (r *run) create(parent, child int) {
	r.ids++
	r.now[child] = r.now[parent]
	r.add(parent, trace.Send, flow)
	r.add(child, trace.Receive, flow)
}

func (r *run) meet() {
	r.ids++
	last := slices.Max(r.now)
	for g := range r.now {
		r.add(g, trace.Enter, barrier).Size = int64(len(r.now))
		r.now[g] = last
		r.add(g, trace.Leave, barrier)
	}
}

func (r *run) sort() {
	slices.SortStableFunc(r.Events, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
}

func (r *run) analyze(t rapid.TB, chosen trace.Choice) *waits.Result {
	r.sort()
	s := r.Stream
	result, err := waits.Analyze(&s, chosen)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// cells leaves out what follows from the rest.
func cells(r *waits.Result) map[string]float64 {
	all := map[string]float64{"unexplained": r.Unexplained}
	for _, m := range waits.Metrics() {
		for _, v := range r.Values(m.Name) {
			if m.Name != waits.Direct && m.Name != waits.CriticalImbalance {
				all[m.Name+" "+profiletest.Path(r.Profile.Shape().Tree, v.Node)] += v.Seconds
			}
		}
	}
	return all
}

func TestDelaysPassThroughCreation(t *testing.T) {
	r := newRun(3)
	r.do(0, slow, 8)
	r.create(0, 1)
	r.do(1, quick, 2)
	r.message(1, 2)
	r.do(2, quick, 1)
	result := r.analyze(t, nil)
	same(t, cells(result), map[string]float64{
		"late_sender flow": 10, "wait_indirect flow": 8, "delay_short quick": 2, "delay_long slow": 8, "critical_path slow": 8, "critical_path quick": 3,
	})
	const s = time.Second
	if want := []waits.Segment{{0, 8 * s, 0}, {8 * s, 10 * s, 1}, {10 * s, 11 * s, 2}}; !slices.Equal(result.Path, want) {
		t.Errorf("the path is %v, want %v", result.Path, want)
	}
}

func TestIdleWorkers(t *testing.T) {
	r := newRun(4)
	r.do(0, slow, 8)
	r.do(1, idle, 8) // until it is given a task
	r.message(0, 1)
	r.do(1, quick, 2)
	r.message(1, 2)
	r.do(3, idle, 50) // it outlives all work
	same(t, cells(r.analyze(t, nil)), map[string]float64{
		"late_sender flow": 10, "wait_indirect flow": 8, "delay_short quick": 2, "delay_long slow": 8, "critical_path slow": 8, "critical_path quick": 2,
	})
}

func TestIdlingIsBlamedLast(t *testing.T) {
	r := newRun(2)
	r.do(0, idle, 6)
	r.do(0, slow, 3)
	r.do(1, quick, 4)
	r.message(0, 1)
	same(t, cells(r.analyze(t, nil)), map[string]float64{
		"late_sender flow": 5, "delay_short slow": 3, "delay_short idle": 2, "critical_path idle": 6, "critical_path slow": 3,
	})
}

func TestChoiceExplainsOnlyTheChosen(t *testing.T) {
	r := newRun(3)
	r.do(0, slow, 8)
	r.message(0, 1)
	r.do(1, quick, 2)
	r.message(1, 2)
	same(t, cells(r.analyze(t, func(l int32) bool { return l == 2 })), map[string]float64{
		"late_sender flow": 10, "wait_indirect flow": 8, "delay_short quick": 2, "delay_long slow": 8,
	})
}

func TestBroadcastWaitsForItsRootAlone(t *testing.T) {
	r := newRun(3)
	for g, work := range []int{5, 2, 9} {
		r.do(g, slow, work)
		e := r.add(g, trace.Enter, broadcast)
		if e.Size, r.now[g] = 3, max(work, 5); g == 0 {
			e.Flags = trace.Root
		}
		r.add(g, trace.Leave, broadcast)
	}
	same(t, cells(r.analyze(t, nil)), map[string]float64{"wait_collective broadcast": 3, "delay_short slow": 3, "critical_path slow": 9})
}

// Long histories are summed from checkpoints, and goroutines that share contexts have repeats merged.
func TestLongHistory(t *testing.T) {
	r := newRun(3)
	for range 1000 {
		for range 20 {
			for g := range 2 {
				r.do(g, slow, 2)
				r.do(g, quick, 1)
			}
		}
		r.message(0, 1)
	}
	r.do(2, quick, 5000)
	r.message(0, 2)
	same(t, cells(r.analyze(t, nil)), map[string]float64{
		"late_sender flow": 55000, "delay_short slow": 40000, "delay_short quick": 15000, "critical_path slow": 40000, "critical_path quick": 20000,
	})
}

func TestWhatIsMissingIsNoted(t *testing.T) {
	r := newRun(2)
	r.add(0, trace.Send, flow).ID = 7
	r.add(0, trace.Enter, barrier).Size = 2
	r.add(1, trace.Enter, flow)
	r.now = []int{5, 5}
	r.add(0, trace.Leave, barrier)
	r.add(1, trace.Receive, flow)
	r.add(1, trace.Leave, flow)
	if result := r.analyze(t, nil); len(result.Notes) != 3 || result.Waited.Sum() != 0 {
		t.Errorf("%v s of waiting, and the notes %q", result.Waited, result.Notes)
	}
}

func drawRun(t *rapid.T) *run {
	r := newRun(rapid.IntRange(2, 5).Draw(t, "goroutines"))
	for g := range r.now {
		r.do(g, quick, 1)
	}
	goroutine := rapid.IntRange(0, len(r.now)-1)
	for range rapid.IntRange(0, 80).Draw(t, "steps") {
		switch g, step := goroutine.Draw(t, "g"), rapid.IntRange(0, 9).Draw(t, "step"); {
		case step < 5:
			r.do(g, int32(step%3), rapid.IntRange(1, 9).Draw(t, "seconds"))
		case step < 9:
			r.message(goroutine.Draw(t, "from"), g)
		default:
			r.meet()
		}
	}
	return r
}

func checkCosts(t *rapid.T, r *waits.Result) {
	cost := r.Unexplained
	for _, c := range r.Causes {
		if cost += c.Cost(); slices.Min(c.Short[:]) < 0 || slices.Min(c.Long[:]) < 0 {
			t.Fatalf("a cost is negative: %+v", c)
		}
	}
	if !(math.Abs(cost-r.Waited.Sum()) < 1e-6) {
		t.Fatalf("costs are %v s, of which %v unexplained, for %v s of waiting", cost, r.Unexplained, r.Waited.Sum())
	}
}

func TestCostsEqualWaitingAndThePathHasNoGap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRun(t).analyze(t, nil)
		checkCosts(t, r)
		var end time.Duration
		for _, s := range r.Path {
			if s.From != end {
				t.Fatalf("a gap in %v", r.Path)
			}
			end = s.To
		}
		length := 0.0
		for _, v := range r.Values(waits.CriticalPath) {
			length += v.Seconds
		}
		if math.Abs(length-end.Seconds()) > 1e-6 {
			t.Fatalf("the path's contexts have %v s of %v", length, end)
		}
	})
}

func TestAnyNestedEventsGiveAResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, open := newRun(3), make([][]int32, 3)
		for role := trace.Tracer; role <= trace.Shutdown; role++ {
			r.Defined.Regions = append(r.Defined.Regions, trace.Region{Name: role.String(), Role: role})
		}
		leave := func(g int) {
			r.add(g, trace.Leave, open[g][len(open[g])-1])
			open[g] = open[g][:len(open[g])-1]
		}
		kinds := rapid.SampledFrom([]trace.Kind{trace.Enter, trace.Leave, trace.Send, trace.Receive, trace.Sent, trace.Post})
		for range 100 {
			g, kind, region := rapid.IntRange(0, 2).Draw(t, "g"), kinds.Draw(t, "kind"), int32(flow)
			r.now[g] += rapid.IntRange(0, 3).Draw(t, "seconds")
			if kind == trace.Enter {
				region = (flow + rapid.Int32Range(0, int32(len(r.Defined.Regions))-1).Draw(t, "region")) % int32(len(r.Defined.Regions))
				open[g] = append(open[g], region)
			}
			if kind != trace.Leave {
				e := r.add(g, kind, region)
				e.Size, e.Flags = rapid.SampledFrom([]int64{2, 3, 0, -1, 5e9}).Draw(t, "size"), trace.Flags(rapid.Byte().Draw(t, "flags"))
			} else if len(open[g]) > 0 {
				leave(g)
			}
		}
		for g := range open {
			for len(open[g]) > 0 {
				leave(g)
			}
		}
		checkCosts(t, r.analyze(t, nil))
	})
}

func BenchmarkAnalyze(b *testing.B) {
	for _, c := range []struct {
		name       string
		goroutines int
		step       func(r *run, i int)
	}{
		{"ring", 64, func(r *run, i int) {
			for j := range 8 {
				r.do(i%64, int32(j%2), 1+i%7)
			}
			r.message(i%64, (i+1)%64)
		}},
		{"barriers", 4096, func(r *run, i int) {
			if r.do(i%4096, slow, 1+i%7); i%4096 == 4095 {
				r.meet()
			}
		}},
		{"goroutines", 100_001, func(r *run, i int) {
			g := 1 + i%100_000
			if r.do(0, slow, 1); i < 100_000 {
				r.create(0, g)
			} else {
				r.message(0, g)
			}
			r.do(g, quick, 3)
		}},
	} {
		for _, events := range []int{1e6, 1e7} {
			b.Run(fmt.Sprint(c.name, "/", events), func(b *testing.B) {
				r := newRun(c.goroutines)
				r.Events = make([]trace.Event, 0, events+10_000)
				for i := 0; len(r.Events) < events; i++ {
					c.step(r, i)
				}
				r.sort()
				b.ReportAllocs()
				for b.Loop() {
					s := r.Stream
					if _, err := waits.Analyze(&s, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestPathEndsWithTheWorkAfterIdling(t *testing.T) {
	r := newRun(3)
	r.add(0, trace.Enter, slow)
	r.do(0, idle, 2)
	r.now[0] += 8
	r.add(0, trace.Leave, slow)
	r.do(1, quick, 5)
	r.now[2] = 11 // it never gets to work
	r.do(2, idle, 1)
	result := r.analyze(t, nil)
	if want := []waits.Segment{{To: 10 * time.Second}}; !slices.Equal(result.Path, want) || len(result.Notes) > 0 {
		t.Errorf("got %v and %q, want %v", result.Path, result.Notes, want)
	}
}

func TestPathThatStartsLateIsNoted(t *testing.T) {
	r := newRun(2)
	r.do(0, slow, 5)
	r.now[1] = 4
	r.do(1, quick, 2)
	want := []string{"the critical path leaves out the first 4s: the trace does not show what started goroutine 1"}
	if got := r.analyze(t, nil).Notes; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
