package waits

import (
	"slices"
	"sort"

	"github.com/sdekit/sdekit/analysis/trace"
)

// rounds has the barriers and collectives that are under way.
type rounds struct {
	gathering map[key]*round // not all have arrived
	completed int32
}

type round struct {
	calls   []*call
	parties int64
	left    int64
	role    trace.Role
}

// An attendance is a location's part in a round in which some waited.
type attendance struct{ round, entry int32 }

func (r *recorder) arrive(c *call, e *trace.Event, role trace.Role) {
	if e.Size == 1 || e.Size <= 0 && e.Flags&trace.Inferred != 0 {
		return
	}
	k := key{e.ID, e.Ref}
	if c.round = r.gathering[k]; c.round == nil {
		c.round = &round{parties: e.Size, role: role}
		r.gathering[k] = c.round
	}
	if c.round.calls = append(c.round.calls, c); int64(len(c.round.calls)) == c.round.parties {
		delete(r.gathering, k)
	}
}

// depart settles a round once all have left it.
func (r *recorder) depart(round *round) {
	if round.left++; round.left != round.parties {
		return
	}
	last, root, spreads := round.calls[0], (*call)(nil), false
	for _, c := range round.calls {
		if c.time > last.time || c.time == last.time && c.location < last.location {
			last = c
		}
		if c.flags&trace.Root != 0 {
			root = c
		} else if c.flags&trace.Empty == 0 {
			spreads = true
		}
	}
	before := len(r.waits)
	for _, c := range round.calls {
		switch {
		case round.role == trace.Startup: // the analysis begins here, so nothing is to blame
			l := &r.lines[c.location]
			l.startWait = min(last.time-c.time, l.log[c.entry].spent)
			l.log[c.entry].spent -= l.startWait
		case round.role == trace.Barrier:
			r.waitFor(c, last.point, AtBarrier)
		case c.flags&trace.Empty != 0:
		case round.role == trace.AllToAll:
			r.waitFor(c, last.point, AtNxN)
		case root != nil && spreads:
			if root.time <= c.leave {
				r.waitFor(c, root.point, AtCollective)
			}
		case last.time <= c.leave: // otherwise it did not need the last
			r.waitFor(c, last.point, AtCollective)
		}
	}
	if len(r.waits) > before {
		r.completed++
		for _, c := range round.calls {
			l := &r.lines[c.location]
			i := len(l.rounds)
			for i > 0 && l.rounds[i-1].entry > c.entry && len(l.rounds)-i < roundsSearched { // a later one may have been settled first
				i--
			}
			l.rounds = slices.Insert(l.rounds, i, attendance{r.completed, c.entry})
		}
	}
	r.free = append(r.free, round.calls...)
}

// roundsSearched bounds the search for a round that two locations were both in.
const roundsSearched = 128

// lastRound returns the entries of the last round that a and b shared before two other entries.
func lastRound(a, b *line, beforeA, beforeB int32) (inA, inB int32, found bool) {
	latest := func(l *line, before int32) int {
		return sort.Search(len(l.rounds), func(i int) bool { return l.rounds[i].entry >= before }) - 1
	}
	i, j := latest(a, beforeA), latest(b, beforeB)
	for steps := 0; i >= 0 && j >= 0 && steps < roundsSearched; steps++ {
		switch x, y := a.rounds[i], b.rounds[j]; {
		case x.round == y.round:
			return x.entry, y.entry, true
		case x.round > y.round:
			i--
		default:
			j--
		}
	}
	return 0, 0, false
}
