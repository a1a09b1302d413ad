package paraver

import (
	"cmp"
	"math"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const maxDepth = 1 << 10 // of nested functions

// A translator turns records and messages into events.
type translator struct {
	backlog
	parties map[uint32]int64
	ranks   []rank
	rounds  map[member]uint32
	now     time.Duration
	out     []trace.Event

	steps    agenda
	messages uint64
	busy     []int32 // the ranks that may have steps due

	late, unbalanced, strangers int // for the notes
}

type member struct {
	communicator uint32
	rank         int32
}

type rank struct {
	open         []frame
	call         frame // the MPI call that it is in; its kind is ignored outside one
	due          []step
	tooDeep      int
	totals       [2]int64 // instructions and cycles
	begun, ended bool
}

type frame struct {
	since  time.Duration
	region int32
	kind   kind
}

// release translates the first n held records.
func (t *translator) release(n int) {
	for ; n > 0; n-- {
		r := &t.records[t.first]
		if r.time > t.now {
			t.advance(r.time)
		} else if r.time < t.now {
			t.late++
		}
		t.first++
		t.translate(r)
	}
}

func (t *translator) emit(e trace.Event) {
	e.Time = t.now
	t.out = append(t.out, e)
}

func (t *translator) translate(r *record) {
	k := &t.ranks[r.rank]
	if k.ended {
		return
	}
	if !k.begun {
		k.begun = true
		t.enter(application, trace.Event{Location: r.rank, Ref: applicationRegion})
	}
	begins := r.value != 0
	switch r.kind {
	case application:
		if !begins {
			t.end(r.rank, 0)
		}
	case call:
		if !begins {
			t.leave(r.rank, call, 0)
			break
		}
		if k.call.kind == call {
			t.unbalanced++
			t.leave(r.rank, call, trace.Inferred)
		}
		t.enter(call, t.entry(r))
	case function:
		switch {
		case begins && len(k.open) >= maxDepth:
			k.tooDeep++
			t.unbalanced++
		case begins:
			t.enter(function, trace.Event{Location: r.rank, Ref: cmp.Or(t.regions.functions[r.value], otherFunction)})
		case k.tooDeep > 0:
			k.tooDeep--
		default:
			t.leave(r.rank, function, 0)
		}
	case startup, flush, untraced:
		if r.kind == untraced {
			begins = !begins // the event says whether tracing is on
		}
		if inside := k.innermost(r.kind) >= 0; begins && !inside {
			t.enter(r.kind, trace.Event{Location: r.rank, Ref: startupRegion + int32(r.kind-startup)})
		} else if !begins && inside {
			t.leave(r.rank, r.kind, 0)
		}
	case instructions, cycles: // each reading is the gain since the last
		metric := int32(r.kind - instructions)
		k.totals[metric] += int64(min(r.value, uint64(math.MaxInt64-k.totals[metric])))
		t.emit(trace.Event{Kind: trace.Value, Location: r.rank, Ref: metric, Size: k.totals[metric], Flags: trace.Whole})
	}
}

// entry describes the start of a call. A communicator's k-th collective is the same for all its members.
func (t *translator) entry(r *record) trace.Event {
	e := trace.Event{Location: r.rank, Ref: t.regions.ofCall(r.value)}
	role := t.regions.all[e.Ref].Role
	if !role.Meets() {
		return e
	}
	if e.Size = int64(len(t.ranks)); role == trace.Startup {
		return e
	}
	if e.Flags = r.flags; role == trace.Barrier {
		e.Flags = 0
	}
	if r.communicator != 0 {
		if e.Size = t.parties[r.communicator]; e.Size == 0 {
			t.strangers++
			e.Size = 1
		}
	}
	m := member{r.communicator, r.rank}
	t.rounds[m]++
	e.ID = uint64(r.communicator)<<32 | uint64(t.rounds[m])
	return e
}

func (t *translator) enter(what kind, e trace.Event) {
	k, f := &t.ranks[e.Location], frame{t.now, e.Ref, what}
	if k.open = append(k.open, f); what == call {
		k.call = f
	}
	e.Kind = trace.Enter
	t.emit(e)
}

// leave ends the innermost region of a kind. Those inside it end too, and then go on, unless they are calls.
func (t *translator) leave(location int32, what kind, flags trace.Flags) {
	k := &t.ranks[location]
	depth := k.innermost(what)
	if depth < 0 {
		t.unbalanced++
		return
	}
	inner := k.open[depth+1:]
	for range inner {
		t.pop(location, trace.Inferred)
	}
	t.pop(location, flags)
	for _, f := range inner {
		if f.kind == call {
			t.unbalanced++
		} else {
			t.enter(f.kind, trace.Event{Location: location, Ref: f.region, Flags: trace.Inferred})
		}
	}
}

func (t *translator) pop(location int32, flags trace.Flags) {
	k := &t.ranks[location]
	f := k.open[len(k.open)-1]
	if f.kind == call {
		t.takeSteps(location, true)
		k.call = frame{}
	}
	k.open = k.open[:len(k.open)-1]
	t.emit(trace.Event{Kind: trace.Leave, Location: location, Ref: f.region, Flags: flags})
}

// end finishes a rank's life.
func (t *translator) end(location int32, flags trace.Flags) {
	k := &t.ranks[location]
	t.takeSteps(location, false)
	for len(k.open) > 1 {
		t.pop(location, trace.Inferred)
	}
	t.pop(location, flags)
	k.ended = true
}

func (k *rank) innermost(what kind) int {
	i := len(k.open) - 1
	for i >= 0 && k.open[i].kind != what {
		i--
	}
	return i
}
