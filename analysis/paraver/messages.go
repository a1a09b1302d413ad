package paraver

import (
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// maxMessages bounds those that have been read and not yet received.
const maxMessages = 1 << 21

// A step is what happens next to one end of a message. A Send leads to a Sent, and a Post to a Receive.
type step struct {
	time  time.Duration
	other time.Duration // when a Send or Post completes; when a Receive was posted, if that is still to be told
	id    uint64
	bytes int64
	rank  int32
	kind  trace.Kind
}

func (t *translator) addMessage(m *message) {
	t.messages++
	if m.send.posted < t.now || m.receive.completed < t.now {
		t.late++
	}
	t.schedule(step{m.send.posted, m.send.completed, t.messages, m.bytes, m.send.rank, trace.Send})
	if r := m.receive; t.now < r.posted && r.posted < r.completed {
		t.schedule(step{r.posted, r.completed, t.messages, m.bytes, r.rank, trace.Post})
	} else {
		t.schedule(step{r.completed, r.posted, t.messages, m.bytes, r.rank, trace.Receive})
	}
}

func (t *translator) schedule(s step) {
	if s.time > t.now {
		t.steps.push(s)
		return
	}
	k := &t.ranks[s.rank]
	if k.due = append(k.due, s); len(k.due) == 1 {
		t.busy = append(t.busy, s.rank)
	}
}

// advance takes the steps before a time. Those at that time wait for its records, which tell which call they are in.
func (t *translator) advance(to time.Duration) {
	for t.now < to {
		for _, location := range t.busy {
			t.takeSteps(location, false)
		}
		t.busy, t.now = t.busy[:0], to
		if len(t.steps) > 0 {
			t.now = min(to, t.steps[0].time)
		}
		for len(t.steps) > 0 && t.steps[0].time == t.now {
			t.schedule(t.steps.pop())
		}
	}
}

// takeSteps takes those that are due at a rank. If it is leaving a call that began earlier,
// what is posted only now belongs to the next.
func (t *translator) takeSteps(location int32, leaving bool) {
	k := &t.ranks[location]
	later := k.due[:0]
	for _, s := range k.due {
		if leaving && k.call.since < t.now && (s.kind == trace.Send || s.kind == trace.Post) {
			later = append(later, s)
		} else if !k.ended {
			t.take(k, s)
		}
	}
	k.due = later
}

func (t *translator) take(k *rank, s step) {
	e := trace.Event{Kind: s.kind, Location: s.rank, Ref: messageFlow, ID: s.id, Size: s.bytes}
	immediate := t.regions.traits[k.call.region].immediate
	switch s.kind {
	case trace.Send:
		if s.other > t.now && (!immediate || !t.staysInCall(s.rank, s.other)) {
			e.Flags = trace.Awaited
			t.steps.push(step{s.other, 0, s.id, s.bytes, s.rank, trace.Sent})
		}
	case trace.Post:
		next := step{s.other, t.now, s.id, s.bytes, s.rank, trace.Receive}
		if immediate {
			next.other, e.Size = never, 0
		}
		if t.steps.push(next); !immediate {
			return // this call may well complete it too
		}
	case trace.Receive:
		if s.other < k.call.since {
			t.emit(trace.Event{Kind: trace.Post, Location: s.rank, Ref: messageFlow, ID: s.id, Size: int64(t.now - s.other)})
		}
	}
	t.emit(e)
}

// An agenda is a heap of steps, the earliest first. With container/heap each would be allocated.
type agenda []step

func (s *step) before(o *step) bool { return s.time < o.time || s.time == o.time && s.id < o.id }

func (a *agenda) push(s step) {
	*a = append(*a, s)
	a.raise(len(*a)-1, s)
}

// raise puts s in the hole at i, or above it.
func (a *agenda) raise(i int, s step) {
	h := *a
	for ; i > 0 && s.before(&h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = s
}

func (a *agenda) pop() step {
	h, n := *a, len(*a)-1
	first, hole := h[0], 0
	for child := 1; child < n; child = 2*hole + 1 {
		if child+1 < n && h[child+1].before(&h[child]) {
			child++
		}
		h[hole], hole = h[child], child
	}
	a.raise(hole, h[n])
	*a = h[:n]
	return first
}
