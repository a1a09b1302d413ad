package efficiency

import (
	"container/heap"
	"sort"
	"time"
)

const (
	maxHeld       = 1 << 21 // steps behind unmet waits, before the oldest are given up
	historyLength = 1 << 11 // calls that a location remembers, for receives that are told late
)

// clocks are a time on the ideal network, and on the one asked about.
type clocks struct{ ideal, whatIf time.Duration }

func (c clocks) plus(d time.Duration) clocks { return clocks{c.ideal + d, c.whatIf + d} }
func (c clocks) max(d clocks) clocks         { return clocks{max(c.ideal, d.ideal), max(c.whatIf, d.whatIf)} }

// A gate opens when all who are expected have come, at the latest of their clocks.
type gate struct {
	at      clocks
	unseen  int64 // by the run
	missing int64 // in the replay, which may be behind
	waiter  *location
}

// A link is a message, or a round, whose parties all count as senders.
type link struct {
	sent, posted gate
	cost         time.Duration // on the network asked about
	sentAt       time.Duration
	size         int64
	users        int64 // steps to come that end a use of it
	rendezvous   bool
	free         *link
}

type stepKind uint8

const (
	call        stepKind = iota // a call begins
	send                        // opens link.sent
	post                        // opens link.posted
	postEarlier                 // the same, with the clock of an earlier time
	awaitSend
	awaitPost
	mark // the window boundary that follows time has this useful time
)

// A step is something that a location does in the replay.
type step struct {
	time, since, useful time.Duration
	link                *link
	kind                stepKind
	last                bool // of the waits of the call that began at since
}

// A timeline is a location's part of the replay. Its ideal clock is its useful time plus shift.
type timeline struct {
	shift, next clocks // next is the shift when its call ends
	unborn      bool   // a goroutine that may yet turn out to begin with a message
	held        []step // the first is a wait that is not met
	nextWaiter  *location
	history     []pastCall // a ring
	calls       int
	ideals      []time.Duration // at the same boundaries as its account's readings
}

type pastCall struct {
	time time.Duration
	at   clocks
}

// A replay advances each location until it has to wait for another.
type replay struct {
	grid      *grid
	network   Network
	locations []*location
	ready     []*location
	held      int
	stuck     *byWait // while relieve runs
	free      *link
	frontier  []time.Duration // the goroutines' largest ideal clock, by boundary

	unmet, cycles, forgotten int
}

func (p *replay) newLink(senders int64) *link {
	m := p.free
	if m == nil {
		m = new(link)
	}
	p.free = m.free
	*m = link{}
	m.sent.unseen, m.sent.missing, m.posted.unseen, m.posted.missing = senders, senders, 1, 1
	return m
}

func (p *replay) release(m *link) {
	if m.users--; m.users == 0 {
		m.free, p.free = p.free, m
	}
}

// do takes a step, or holds it until l can.
func (p *replay) do(l *location, s step) {
	if len(l.held) > 0 || !p.try(l, &s) {
		l.held = append(l.held, s)
		p.held++
	} else if len(p.ready) > 0 {
		p.catchUp()
	}
}

func (p *replay) catchUp() {
	for len(p.ready) > 0 {
		l := p.ready[len(p.ready)-1]
		p.ready = p.ready[:len(p.ready)-1]
		done := 0
		for done < len(l.held) && p.try(l, &l.held[done]) {
			done++
		}
		if p.held -= done; done == len(l.held) {
			l.held = l.held[:0]
		} else if l.held = l.held[done:]; p.stuck != nil {
			heap.Push(p.stuck, l.wait())
		}
	}
}

func (p *replay) try(l *location, s *step) bool {
	switch m := s.link; s.kind {
	case call:
		l.remember(s.time, s.useful)
	case send:
		p.arrive(&m.sent, l.shift.plus(s.useful))
		p.release(m)
	case post:
		p.arrive(&m.posted, l.shift.plus(s.useful))
	case postEarlier:
		at, known := l.recall(s.time)
		if !known && m.rendezvous {
			p.forgotten++
		}
		p.arrive(&m.posted, at)
	case awaitSend, awaitPost:
		if g := s.gate(); g.missing > 0 {
			l.nextWaiter, g.waiter = g.waiter, l
			return false
		}
		at := m.sent.at
		if m.rendezvous {
			at = at.max(m.posted.at)
		}
		at.whatIf += m.cost
		if l.unborn && s.useful == 0 && m.sent.unseen == 0 {
			l.next = at // it would have started sooner too
		}
		l.next, l.unborn = l.next.max(at.plus(-s.useful)), false
		p.release(m)
		if s.last {
			p.spread(l, s)
			l.shift = l.next
		}
	case mark:
		p.mark(l, s)
	}
	return true
}

func (s *step) gate() *gate {
	if s.kind == awaitPost {
		return &s.link.posted
	}
	return &s.link.sent
}

func (p *replay) arrive(g *gate, at clocks) {
	g.at = g.at.max(at)
	if g.missing--; g.missing <= 0 {
		p.wake(g)
	}
}

func (p *replay) wake(g *gate) {
	for ; g.waiter != nil; g.waiter = g.waiter.nextWaiter {
		p.ready = append(p.ready, g.waiter)
	}
}

func (t *timeline) remember(now, useful time.Duration) {
	c := pastCall{now, t.shift.plus(useful)}
	if t.calls < historyLength {
		t.history = append(t.history, c)
	} else {
		t.history[t.calls&(historyLength-1)] = c
	}
	t.calls++
}

// recall returns the clocks of the last call that began by a time.
func (t *timeline) recall(when time.Duration) (at clocks, known bool) {
	back := func(n int) *pastCall { return &t.history[(t.calls-1-n)&(historyLength-1)] }
	reach := 1 // most are recent
	for reach < len(t.history) && back(reach).time > when {
		reach *= 2
	}
	n := sort.Search(min(reach, len(t.history)), func(n int) bool { return back(n).time <= when })
	if n == len(t.history) {
		return clocks{}, t.calls <= historyLength
	}
	return back(n).at, true
}
