package blame

import (
	"cmp"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/traceprofile"
)

// During returns the profile of the work in s during some spells. Its metric "time"
// counts work that overlaps several spells once for each.
func During(s trace.Stream, spells []Spell) (*profile.Profile, error) {
	r := &retimed{Stream: s}
	for _, spell := range spells {
		r.edges = append(r.edges, edge{spell.Start, +1}, edge{spell.End, -1})
	}
	slices.SortFunc(r.edges, func(a, b edge) int { return cmp.Compare(a.time, b.time) })
	return traceprofile.Read(r)
}

// retimed gives each location a clock that runs only while it works during spells.
type retimed struct {
	trace.Stream
	idleClock
	locations []clocked
	out       []trace.Event
}

type clocked struct {
	stack
	idleAtLast, clock time.Duration
}

func (r *retimed) Next() ([]trace.Event, error) {
	events, err := r.Stream.Next()
	defs := r.Definitions()
	r.locations = append(r.locations, make([]clocked, len(defs.Locations)-len(r.locations))...)
	r.out = r.out[:0]
	for _, e := range events {
		if e.Kind != trace.Enter && e.Kind != trace.Leave {
			continue
		}
		l, idle := &r.locations[e.Location], r.at(e.Time)
		if from, region := l.advance(&e); from < e.Time && (region < 0 || defs.Regions[region].Role == trace.Work) {
			l.clock += idle - l.idleAtLast
		}
		l.idleAtLast, e.Time = idle, l.clock
		e.Flags |= trace.Inferred // so that it is no visit
		r.out = append(r.out, e)
	}
	return r.out, err
}

type edge struct {
	time   time.Duration
	change int64
}

// An idleClock adds up the spells' time so far.
type idleClock struct {
	edges      []edge // still to come
	last, idle time.Duration
	open       int64
}

// at takes times in order.
func (c *idleClock) at(t time.Duration) time.Duration {
	for len(c.edges) > 0 && c.edges[0].time <= t {
		e := c.edges[0]
		c.idle += time.Duration(c.open * int64(e.time-c.last))
		c.last, c.open, c.edges = e.time, c.open+e.change, c.edges[1:]
	}
	return c.idle + time.Duration(c.open*int64(t-c.last))
}
