package skew

import (
	"cmp"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// evidence is what a run's messages and barriers say of its clocks.
type evidence struct {
	least    map[link]time.Duration
	barriers bool // some bound is a barrier's

	// Processes may each use a flow or barrier for themselves, with the same ids.
	// Then it says nothing of their clocks.
	ambiguous map[int32]bool
}

type link struct {
	region         int32
	earlier, later int
}

// A key is a message or a round.
type key struct {
	region int32
	id     uint64
}

type moment struct {
	process int
	time    time.Duration
	kind    trace.Kind
}

type round struct {
	parties, entered, left int64
	latest                 moment // to enter
	leaves                 []moment
}

type visit struct {
	key
	empty bool // it needs nothing of the others
}

// A reading is the state of one pass over the events.
type reading struct {
	*evidence
	shifts []time.Duration
	halves map[key][]moment
	rounds map[key]*round
	visits map[int32][]visit // by location
}

// binds reports whether no party can leave such a region before all have entered.
func binds(role trace.Role) bool { return role == trace.Barrier || role == trace.AllToAll }

func (v *evidence) gather(s trace.Stream, shifts []time.Duration) error {
	defs := s.Definitions()
	r := reading{v, shifts, map[key][]moment{}, map[key]*round{}, map[int32][]visit{}}
	for e, err := range trace.Events(s) {
		if err != nil {
			return err
		}
		switch m := (moment{defs.Locations[e.Location].Process, e.Time, e.Kind}); {
		case e.Kind == trace.Send || e.Kind == trace.Receive:
			r.message(key{e.Ref, e.ID}, m)
		case e.Kind == trace.Enter && binds(defs.Regions[e.Ref].Role):
			r.enter(e, m)
		case e.Kind == trace.Leave && binds(defs.Regions[e.Ref].Role):
			r.leave(e, m)
		}
	}
	return nil
}

func (r *reading) message(k key, m moment) {
	halves := r.halves[k]
	if len(halves) == 0 || halves[0].kind == m.kind {
		if r.halves[k] = append(halves, m); len(halves) > 0 && halves[0].process != m.process {
			r.ambiguous[k.region] = true
		}
		return
	}
	if len(halves) == 1 {
		delete(r.halves, k)
	} else {
		r.halves[k] = halves[1:]
	}
	if m.kind == trace.Send {
		r.order(k.region, m, halves[0])
	} else {
		r.order(k.region, halves[0], m)
	}
}

func (r *reading) enter(e *trace.Event, m moment) {
	k := key{e.Ref, e.ID}
	r.visits[e.Location] = append(r.visits[e.Location], visit{k, e.Flags&trace.Empty != 0})
	in := r.rounds[k]
	if in == nil {
		in = &round{parties: e.Size, latest: m}
		r.rounds[k] = in
	}
	if in.entered++; in.entered > in.parties && in.parties > 0 {
		r.ambiguous[k.region] = true
	}
	if e.Flags&trace.Inferred == 0 && m.time+r.shifts[m.process] > in.latest.time+r.shifts[in.latest.process] {
		in.latest = m
	}
}

func (r *reading) leave(e *trace.Event, m moment) {
	open := r.visits[e.Location]
	v := open[len(open)-1]
	r.visits[e.Location] = open[:len(open)-1]
	in := r.rounds[v.key]
	if in == nil {
		return
	}
	if e.Flags&trace.Inferred == 0 && !v.empty {
		in.leaves = append(in.leaves, m)
	}
	if in.left++; in.left >= in.parties {
		delete(r.rounds, v.key)
		for _, leave := range in.leaves {
			if in.entered == in.parties && leave.process != in.latest.process {
				r.order(v.region, in.latest, leave)
				r.barriers = true
			}
		}
	}
}

// order notes that one moment truly came before another.
func (v *evidence) order(region int32, earlier, later moment) {
	if earlier.process == later.process {
		return
	}
	l := link{region, earlier.process, later.process}
	if least, known := v.least[l]; !known || earlier.time-later.time > least {
		v.least[l] = earlier.time - later.time
	}
}

func (v *evidence) bounds() (bounds []bound) {
	for l, least := range v.least {
		if !v.ambiguous[l.region] {
			bounds = append(bounds, bound{l.earlier, l.later, least})
		}
	}
	slices.SortFunc(bounds, func(a, b bound) int { return cmp.Or(a.earlier-b.earlier, a.later-b.later) })
	return bounds
}
