package efficiency_test

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/efficiency"
	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	work = iota
	flow
	barrier
	idle
)

// A script is a run written one location at a time, in nanoseconds.
type script struct {
	tracetest.Stream
	now time.Duration
}

func newScript(procs int) *script {
	s := new(script)
	s.Defined.Processes = []trace.Process{{Procs: procs}}
	s.Defined.Regions = []trace.Region{work: {}, flow: {Role: trace.Flow}, barrier: {Role: trace.Barrier}, idle: {Role: trace.Wait}}
	return s
}

func (s *script) begin(l trace.Location, at time.Duration) *script {
	s.Defined.Locations, s.now = append(s.Defined.Locations, l), at
	return s
}

func (s *script) rank() *script { return s.begin(trace.Location{Kind: trace.Thread}, 0) }

func (s *script) goroutine(name string, at time.Duration) *script {
	return s.begin(trace.Location{Name: name}, at)
}

func (s *script) add(events ...trace.Event) *script {
	for _, e := range events {
		e.Time, e.Location = s.now, int32(len(s.Defined.Locations)-1)
		s.Events = append(s.Events, e)
	}
	return s
}

// in spends a time in a region. The given events are at its end, except for sends.
func (s *script) in(region int32, d time.Duration, events ...trace.Event) *script {
	s.add(trace.Event{Kind: trace.Enter, Ref: region})
	for len(events) > 0 && events[0].Kind == trace.Send {
		s.add(events[0])
		events = events[1:]
	}
	s.now += d
	return s.add(events...).add(trace.Event{Kind: trace.Leave, Ref: region})
}

func (s *script) meet(round uint64, parties int64, d time.Duration) *script {
	s.add(trace.Event{Kind: trace.Enter, Ref: barrier, ID: round, Size: parties})
	s.now += d
	return s.add(trace.Event{Kind: trace.Leave, Ref: barrier})
}

func (s *script) stream() trace.Stream {
	stream := s.Stream
	stream.Events = slices.Clone(s.Events)
	slices.SortStableFunc(stream.Events, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
	return &stream
}

func send(id uint64, size int64) trace.Event {
	return trace.Event{Kind: trace.Send, Ref: flow, ID: id, Size: size}
}

func awaited(id uint64, size int64) []trace.Event {
	return []trace.Event{{Kind: trace.Send, Ref: flow, ID: id, Size: size, Flags: trace.Awaited}, {Kind: trace.Sent, Ref: flow, ID: id}}
}

func receive(id uint64) trace.Event { return trace.Event{Kind: trace.Receive, Ref: flow, ID: id} }

func TestRules(t *testing.T) {
	lateSender := newScript(0).rank().in(work, 50).in(flow, 1, send(1, 8)).rank().in(work, 10).in(flow, 45, receive(1)).in(work, 20)
	lateReceiver := func(size int64) *script {
		return newScript(0).rank().in(flow, 35, awaited(1, size)...).in(work, 40).rank().in(work, 30).in(flow, 5, receive(1))
	}
	posted := trace.Event{Kind: trace.Post, Ref: flow, ID: 1, Size: 26}
	for name, c := range map[string]struct {
		*script
		options efficiency.Options
		ideal   time.Duration
		note    string
	}{
		"late sender":         {script: lateSender, ideal: 70},
		"unchosen sender":     {script: lateSender, options: efficiency.Options{Choice: func(l int32) bool { return l == 1 }}, ideal: 70},
		"eager":               {script: lateReceiver(32767), ideal: 40},
		"rendezvous":          {script: lateReceiver(32768), ideal: 70},
		"nothing is eager":    {script: lateReceiver(0), options: efficiency.Options{EagerLimit: -1}, ideal: 70},
		"posted earlier":      {script: newScript(0).rank().in(flow, 35, awaited(1, 1<<20)...).in(work, 40).rank().in(work, 10).in(flow, 1).in(work, 20).in(flow, 5, posted, receive(1)), ideal: 50},
		"exchange in a call":  {script: newScript(0).rank().in(work, 10).in(flow, 25, send(1, 8), receive(2)).in(work, 9).rank().in(work, 30).in(flow, 5, send(2, 8), receive(1)), ideal: 39},
		"barrier":             {script: newScript(0).rank().in(work, 10).meet(0, 2, 25).in(work, 30).rank().in(work, 30).meet(0, 2, 5), ideal: 60},
		"received too early":  {script: newScript(0).rank().in(flow, 20, receive(1)).in(idle, 50).in(work, 20).rank().in(work, 30).add(send(1, 0)), ideal: 50},
		"one id, in order":    {script: newScript(0).rank().in(work, 10).add(send(0, 0)).in(work, 20).add(send(0, 0)).rank().in(flow, 40, receive(0)).in(work, 25).in(flow, 1, receive(0)), ideal: 35},
		"never sent":          {script: newScript(0).rank().in(flow, 20, receive(1)).in(work, 9).add(send(2, 0)).rank().in(flow, 40, receive(2)).in(work, 5), ideal: 14, note: "lacks the other side: 1"},
		"a party never comes": {script: newScript(0).rank().in(work, 10).meet(0, 3, 9).rank().meet(0, 3, 19).in(work, 5), ideal: 15, note: "lacks the other side: 1"},
		"circle":              {script: newScript(0).rank().in(flow, 5, receive(1)).in(work, 5).add(send(2, 0)).rank().in(flow, 11, receive(2)).in(work, 7).add(send(1, 0)), ideal: 12, note: "circle: 1"},
		"waits with no cause": {script: newScript(1).goroutine("a", 0).in(idle, 50).in(work, 10), ideal: 10, note: "counts as transfer"},
		"started sooner":      {script: newScript(0).goroutine("", 0).in(idle, 50).in(work, 10).add(send(1, 0)).in(work, 1).goroutine("", 60).in(flow, 3, receive(1)).in(work, 10), ideal: 20},
	} {
		got := analyze(t, c.stream(), c.options)
		if notes := strings.Join(got.Notes, "\n"); got.Ideal != c.ideal || !strings.HasSuffix(notes, c.note) || len(got.Notes) != min(len(c.note), 1) {
			t.Errorf("%s: ideal %v with notes %q, want %v and %q", name, got.Ideal, notes, c.ideal, c.note)
		}
	}
}

func TestWindowsInterpolateAndWiden(t *testing.T) {
	s := newScript(0).rank().in(work, 15).meet(0, 2, 25).in(work, 10).rank().in(work, 25).meet(0, 2, 15).in(work, 10)
	got := analyze(t, s.stream(), efficiency.Options{Window: 20, MinEvents: -1}).Windows
	if want := []efficiency.Span{
		{End: 20, Ideal: 20, MeanUseful: 18, MaxUseful: 20},
		{Start: 20, End: 40, Ideal: 5, MeanUseful: 3, MaxUseful: 5},
		{Start: 40, End: 50, Ideal: 10, MeanUseful: 10, MaxUseful: 10},
	}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	got = analyze(t, s.stream(), efficiency.Options{Window: 20, MinEvents: 2}).Windows
	if len(got) != 2 || got[0].End != 40 {
		t.Errorf("widened to %v, want the first to end at 40ns", got)
	}
	if _, err := efficiency.Analyze(newScript(0).rank().in(work, time.Hour).stream(), efficiency.Options{Window: 1}); err == nil {
		t.Error("no error for trillions of windows")
	}
}

func TestProcessesThatNeverOverlapGetANote(t *testing.T) {
	for start, notes := range map[time.Duration]int{5: 0, 20: 1} {
		s := newScript(1).goroutine("", 0).in(work, 10).begin(trace.Location{Process: 1}, start).in(work, 10)
		s.Defined.Processes = append(s.Defined.Processes, trace.Process{Procs: 1})
		if got := analyze(t, s.stream(), efficiency.Options{}); len(got.Notes) != notes || got.Locations != 2 {
			t.Errorf("with the second from %v: %s, and notes %q", start, got.Population(), got.Notes)
		}
	}
}

func TestGoroutines(t *testing.T) {
	tasks := func(procs, atOnce int, name string) *script {
		s := newScript(procs)
		for i := range 100 * atOnce {
			s.goroutine(name, time.Duration(i/atOnce*11)).in(work, 10)
		}
		return s
	}
	workers := newScript(8).goroutine("a", 0).in(work, 100).goroutine("b", 0).in(work, 50).in(idle, 50).goroutine("", 0).in(work, 1)
	between := newScript(2).goroutine("", 0).add(send(1, 0))
	between.now = 100
	between.add(send(2, 0)).goroutine("", 10).in(work, 40)
	for name, c := range map[string]struct {
		*script
		asked, basis efficiency.Basis
		locations    int
		mean, most   time.Duration
	}{
		"all Ps busy":           {tasks(4, 4, ""), efficiency.Automatic, efficiency.Procs, 4, 1000, 1000},
		"half of the Ps":        {tasks(4, 2, ""), efficiency.Automatic, efficiency.Procs, 4, 500, 1000},
		"more tasks than Ps":    {tasks(2, 7, ""), efficiency.Automatic, efficiency.Procs, 2, 1000, 1000},
		"named but short-lived": {tasks(4, 4, "task"), efficiency.Automatic, efficiency.Procs, 4, 1000, 1000},
		"workers":               {workers, efficiency.Automatic, efficiency.Workers, 2, 75, 100},
		"workers on Ps":         {workers, efficiency.Procs, efficiency.Procs, 8, 19, 100},
		"outside regions":       {between, efficiency.Automatic, efficiency.Procs, 2, 70, 100},
	} {
		got := analyze(t, c.stream(), efficiency.Options{Basis: c.asked})
		if got.Basis != c.basis || got.Locations != c.locations || got.MeanUseful != c.mean || got.MaxUseful != c.most {
			t.Errorf("%s: %s with mean %v and most %v, want %d with %v and %v", name, got.Population(), got.MeanUseful, got.MaxUseful, c.locations, c.mean, c.most)
		}
	}
}

func TestNetworkIsFittedAndReplayed(t *testing.T) {
	network := efficiency.Network{Latency: 2 * time.Microsecond, Bandwidth: 1e9}
	const messages, pause = 400, time.Millisecond
	size := func(i uint64) int64 { return 1 << (i % 20) }
	play := func(delay func(i uint64) time.Duration) trace.Stream {
		s := newScript(0).rank()
		for i := range uint64(messages) {
			s.in(work, pause).add(send(i, size(i)))
		}
		s.rank()
		for i := range uint64(messages) {
			s.in(flow, time.Duration(i+1)*pause+network.Latency+time.Duration(size(i))+delay(i)-s.now, receive(i))
		}
		return s.stream()
	}
	got := analyze(t, play(func(i uint64) time.Duration { return time.Duration(i%3/2) * 300 * time.Microsecond }), efficiency.Options{})
	near(t, "the latency", float64(got.Fitted.Latency), float64(network.Latency), 2)
	near(t, "the bandwidth", got.Fitted.Bandwidth, network.Bandwidth, 1e3)
	got = analyze(t, play(func(uint64) time.Duration { return 0 }), efficiency.Options{WhatIf: &network})
	near(t, "the time on the same network", float64(got.Predicted), float64(got.Length()), 1)
	near(t, "the ideal time", float64(got.Ideal), float64(messages*pause), 0)
}

func wantSound(t interface{ Errorf(string, ...any) }, r *efficiency.Result) {
	var mean time.Duration
	for i, s := range append([]efficiency.Span{r.Span}, r.Windows...) {
		if i > 0 {
			mean += s.MeanUseful
		}
		if s.MaxUseful == 0 {
			continue
		}
		for _, x := range []float64{s.Parallel(), s.LoadBalance(), s.Serialisation(), s.Transfer()} {
			if !(x > 0 && x <= 1) || math.Abs(s.LoadBalance()*s.Serialisation()*s.Transfer()-s.Parallel()) > 1e-9 {
				t.Errorf("%+v has a factor of %v", s, x)
			}
		}
	}
	if (mean - r.MeanUseful).Abs() > time.Duration(len(r.Windows)) { // each is rounded
		t.Errorf("the windows hold %v of useful time, and the run %v", mean, r.MeanUseful)
	}
}

func TestAnyTraceEndsWithSoundFactors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(n int) int { return rapid.IntRange(0, n).Draw(t, "") }
		s := newScript(upTo(3))
		for range 1 + upTo(4) {
			s.begin(trace.Location{Kind: trace.LocationKind(upTo(1)), Name: "w"[:upTo(1)]}, time.Duration(upTo(50))).in(work, 100)
			for range upTo(20) {
				id, d := uint64(upTo(2)), time.Duration(upTo(300))
				if s.now += time.Duration(upTo(1) * 70); upTo(3) == 0 {
					s.meet(id, int64(upTo(3)), d)
					continue
				}
				posted := trace.Event{Kind: trace.Post, Ref: flow, ID: id, Size: int64(upTo(500))}
				s.in(int32(upTo(1)), d, [][]trace.Event{nil, {send(id, 1)}, awaited(id, 1<<20), {receive(id)}, {posted, receive(id)}}[upTo(4)]...)
			}
		}
		got, err := efficiency.Analyze(s.stream(), efficiency.Options{Window: time.Duration(20 + upTo(500)), Basis: efficiency.Basis(upTo(2))})
		if err != nil {
			t.Fatal(err)
		}
		wantSound(t, got)
	})
}

// An exchange is a ring of ranks that send to a neighbour and then all meet.
type exchange struct {
	trace.Stream
	batch  []trace.Event
	rounds int
	first  []trace.Event
}

func newExchange(ranks, rounds int) *exchange {
	s := newScript(0)
	for r := range ranks {
		s.rank().in(work, time.Duration(10+r%7)).in(flow, time.Duration(20-r%7), slices.Insert(awaited(uint64(r), 1<<16), 1, receive(uint64((r+1)%ranks)))...).meet(0, int64(ranks), 5)
	}
	e := &exchange{Stream: s.stream(), rounds: rounds}
	e.batch, _ = e.Stream.Next()
	return e
}

func (e *exchange) Next() ([]trace.Event, error) {
	if first := e.first; first != nil {
		e.first = nil
		return first, nil
	}
	if e.rounds--; e.rounds < 0 {
		return nil, io.EOF
	}
	for i := range e.batch {
		e.batch[i].Time += 35
		e.batch[i].ID += 1 << 10
	}
	return e.batch, nil
}

func TestLongerRunsAllocateNoMore(t *testing.T) {
	allocations := func(rounds int) float64 {
		return testing.AllocsPerRun(1, func() { analyze(t, newExchange(8, rounds), efficiency.Options{}) })
	}
	if short, long := allocations(2000), allocations(20000); long > short+100 {
		t.Errorf("%v allocations, and %v for ten times the events", short, long)
	}
}

func TestAnUnmetWaitDoesNotHoldUpALongRun(t *testing.T) {
	const rounds = 40000 // more steps than the replay holds
	e := newExchange(8, rounds)
	e.first = []trace.Event{{Kind: trace.Receive, Ref: flow, Time: 35}}
	got := analyze(t, e, efficiency.Options{})
	if got.Ideal != 16*rounds || len(got.Notes) != 1 || !strings.HasSuffix(got.Notes[0], "other side: 1") {
		t.Errorf("ideal %v with notes %q", got.Ideal, got.Notes)
	}
}

func BenchmarkReplay(b *testing.B) {
	const rounds = 5000
	events := 0
	for b.Loop() {
		e := newExchange(64, rounds)
		analyze(b, e, efficiency.Options{})
		events += rounds * len(e.batch)
	}
	b.ReportMetric(float64(events)/1e6/b.Elapsed().Seconds(), "Mevents/s")
}
