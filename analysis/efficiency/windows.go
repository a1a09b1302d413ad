package efficiency

import (
	"fmt"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	maxSteps    = 1 << 20
	maxReadings = 1 << 24 // steps times locations
)

// A grid has a boundary after every step from the run's start. An event on a boundary is before it.
type grid struct {
	start, step time.Duration
	readings    int
	full        bool
}

func (g *grid) boundary(i int) time.Duration { return g.start + time.Duration(i+1)*g.step }

// after returns the first boundary that is not before t.
func (g *grid) after(t time.Duration) int {
	i := max(t-g.start-1, 0) / g.step
	g.full = g.full || i >= maxSteps
	return int(min(i, maxSteps))
}

func (g *grid) tooFine() error {
	return fmt.Errorf("windows of %v are too short for this trace: the limits are %d windows, and %d for all locations together", g.step, maxSteps, maxReadings)
}

// An account is the useful time of a location, or of a P.
type account struct {
	now, useful time.Duration
	working     bool
	born        time.Duration
	events      int64
	first       int       // the boundary of the first reading
	readings    []reading // at each boundary from its birth until now
}

type reading struct {
	useful time.Duration
	events int64
}

func (a *account) usefulAt(t time.Duration) time.Duration {
	if a.working {
		return a.useful + t - a.now
	}
	return a.useful
}

func (a *account) advance(t time.Duration) { a.useful, a.now = a.usefulAt(t), t }

// read takes a's readings at the boundaries before t.
func (g *grid) read(a *account, t time.Duration) {
	if len(a.readings) == 0 {
		a.first = g.after(a.born)
	}
	for i := a.first + len(a.readings); g.boundary(i) < t && !g.full; i++ {
		a.readings = append(a.readings, reading{a.usefulAt(g.boundary(i)), a.events})
		g.readings++
		g.full = g.readings > maxReadings || i >= maxSteps
	}
}

func (a *account) at(boundary int) reading {
	switch i := boundary - a.first; {
	case i < 0:
		return reading{}
	case i < len(a.readings):
		return a.readings[i]
	}
	return reading{a.useful, a.events}
}

// sample notes l's clocks at the boundaries that it has passed since its last event.
func (r *run) sample(l *location, e *trace.Event) {
	taken := len(l.readings)
	if l.task == nil || r.defs.Locations[e.Location].Name != "" { // else only its P can count
		r.grid.read(&l.account, e.Time)
	}
	switch {
	case !l.goroutine:
		for _, at := range l.readings[taken:] {
			r.replay.do(l, step{kind: mark, useful: at.useful})
		}
	case l.working:
		for i, last := r.grid.after(l.now), r.grid.after(e.Time); i <= last && !r.grid.full; i++ {
			t := min(r.grid.boundary(i), e.Time)
			r.replay.do(l, step{kind: mark, time: t, useful: l.usefulAt(t)})
		}
	}
	if (e.Kind == trace.Enter || e.Kind == trace.Leave) && e.Flags&trace.Inferred == 0 &&
		(l.goroutine || r.defs.Regions[e.Ref].Role != trace.Work) {
		l.events++
	}
}

// mark notes an ideal clock. Goroutines come and go, so they share one: the foremost.
func (p *replay) mark(l *location, s *step) {
	ideal := l.shift.ideal + s.useful
	if !l.goroutine {
		l.ideals = append(l.ideals, ideal)
		return
	}
	i := p.grid.after(s.time)
	for len(p.frontier) <= i {
		p.frontier = append(p.frontier, p.grid.start)
	}
	p.frontier[i] = max(p.frontier[i], ideal)
}

// spread gives the boundaries inside a call their part of its jump. A call waits first, and then transfers.
func (p *replay) spread(l *location, s *step) {
	for i := len(l.ideals) - 1; i >= 0 && p.grid.boundary(l.first+i) > s.since; i-- {
		l.ideals[i] += min(p.grid.boundary(l.first+i)-s.since, l.next.ideal-l.shift.ideal)
	}
}

func (g *grid) idealAt(l *location, boundary int) time.Duration {
	switch i := boundary - l.first; {
	case i < 0:
		return g.boundary(boundary) // it starts at its real time
	case i < len(l.ideals):
		return l.ideals[i]
	}
	return l.shift.ideal + l.useful
}

func (r *run) windows(counted population) (windows []Span) {
	accounts, last := counted.accounts(), r.grid.after(r.end)
	var threads []*location
	for _, l := range r.replay.locations {
		if !l.goroutine {
			threads = append(threads, l)
		}
		if l.finalized && r.grid.after(l.now) == last {
			l.advance(r.end) // as ClockTalk interpolates the last boundary
		}
	}
	before, reached := r.grid.start, r.grid.start // the frontier at from, and at to
	for from, to := -1, 0; to <= last; to++ {
		if to < len(r.replay.frontier) {
			reached = max(reached, r.replay.frontier[to])
		}
		if to < last && !r.enoughEvents(counted, from, to) {
			continue
		}
		var useful tally
		for _, a := range accounts {
			useful.add(a.at(to).useful - a.at(from).useful)
		}
		ideal := reached - before
		for _, l := range threads {
			if to >= l.first {
				ideal = max(ideal, r.grid.idealAt(l, to)-r.grid.idealAt(l, from))
			}
		}
		windows = append(windows, useful.span(r.grid.boundary(from), min(r.grid.boundary(to), r.end), ideal, counted.size))
		from, before = to, reached
	}
	return windows
}

// enoughEvents asks only those that live between two boundaries. An idle P has no events, so Ps count together.
func (r *run) enoughEvents(counted population, from, to int) bool {
	for _, a := range counted.own {
		alive := a.born <= r.grid.boundary(to) && a.now > r.grid.boundary(from)
		if alive && a.events > 0 && a.at(to).events-a.at(from).events < int64(r.MinEvents) {
			return false
		}
	}
	var events int64
	for _, a := range counted.procs {
		events += a.at(to).events - a.at(from).events
	}
	return len(counted.procs) == 0 || events >= int64(r.MinEvents)
}
