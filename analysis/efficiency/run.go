package efficiency

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// A run follows the events in order of time. It keeps the elapsed and useful clocks, which
// depend on no other location, and tells the replay what bears on the ideal ones.
type run struct {
	Options
	defs      *trace.Definitions
	locations []*location // nil until one has an event
	begun     bool
	end       time.Duration
	grid      grid
	replay    replay
	open      queues // halves of messages, and rounds, that wait for the rest
	procs     scheduler
	transfers transfers
}

type location struct {
	account
	timeline
	goroutine, chosen bool
	finalized         bool          // it has entered MPI_Finalize
	roles             []trace.Role  // of the open regions
	since             time.Duration // when it last entered or left one
	rounds            []*link       // of the open regions that meet; nil for one that meets nobody
	needs             []need        // of the call that it is in
	task              *task         // if it runs on Ps
	posts             int           // receives that it has posted and not completed
}

// A need is a message that a call waits for, as its sender or as its receiver.
type need struct {
	link *link
	kind stepKind
}

func newRun(defs *trace.Definitions, options Options) *run {
	r := &run{Options: options, defs: defs}
	r.EagerLimit, r.MinEvents = cmp.Or(r.EagerLimit, DefaultEagerLimit), cmp.Or(r.MinEvents, DefaultMinEvents)
	r.grid.step = max(r.Window, 0)
	r.replay.grid, r.procs.grid = &r.grid, &r.grid
	if r.WhatIf != nil {
		r.replay.network = *r.WhatIf
	}
	return r
}

func (r *run) read(events []trace.Event) error {
	for i := range events {
		e := &events[i]
		if e.Kind == trace.Value || e.Kind == trace.Sample || e.Kind == trace.Gap {
			continue
		}
		if int(e.Location) >= len(r.locations) || r.locations[e.Location] == nil {
			r.add(e)
		}
		l := r.locations[e.Location]
		r.end = e.Time
		if r.Window > 0 {
			r.sample(l, e)
		}
		l.advance(e.Time)
		switch e.Kind {
		case trace.Enter:
			r.enter(l, e)
		case trace.Leave:
			r.leave(l, e)
		default:
			r.message(l, e)
		}
		if l.task != nil {
			r.procs.note(l.task, e.Time, l.working, len(l.roles) == 0)
		}
	}
	if r.replay.held > maxHeld {
		r.replay.relieve(maxHeld / 2)
	}
	if r.grid.full {
		return r.grid.tooFine()
	}
	return nil
}

func (r *run) add(e *trace.Event) {
	if !r.begun {
		r.begun, r.grid.start = true, e.Time
	}
	for int(e.Location) >= len(r.locations) {
		r.locations = append(r.locations, nil)
	}
	d := r.defs.Locations[e.Location]
	l := &location{goroutine: d.Kind == trace.Goroutine, chosen: r.Choice.Has(e.Location), since: e.Time}
	l.account = account{born: e.Time, now: e.Time, working: true}
	l.shift = clocks{e.Time, e.Time}
	l.next, l.unborn = l.shift, l.goroutine
	if l.goroutine && l.chosen && r.Basis != Workers {
		l.task = r.procs.newTask(d.Process, r.defs.Processes[d.Process].Procs)
	}
	r.locations[e.Location] = l
	r.replay.locations = append(r.replay.locations, l)
}

func (r *run) enter(l *location, e *trace.Event) {
	role := r.defs.Regions[e.Ref].Role
	if role == trace.Work && len(l.needs) > 0 {
		r.settle(l, e)
	}
	l.roles, l.working, l.since = append(l.roles, role), role == trace.Work, e.Time
	switch {
	case l.working || l.goroutine:
	case len(l.held) == 0: // the commonest step of all, and it never waits
		l.remember(e.Time, l.useful)
	default:
		r.replay.do(l, step{kind: call, time: e.Time, useful: l.useful})
	}
	if role == trace.Shutdown {
		l.finalized = true
	} else if role.Meets() {
		l.rounds = append(l.rounds, r.meet(l, e, role))
	}
}

// meet brings l to a round, and returns that.
func (r *run) meet(l *location, e *trace.Event, role trace.Role) *link {
	if e.Size < 2 || e.Flags&trace.Inferred != 0 {
		return nil
	}
	k := key{id: e.ID, region: e.Ref, side: parties}
	at := r.open.find(k)
	if *at == nil {
		round := r.replay.newLink(e.Size)
		round.users = 1 // until all have come
		if role != trace.Startup {
			round.cost = r.replay.network.Latency * time.Duration(bits.Len64(uint64(e.Size-1))) // the depth of a tree
		}
		r.open.push(at, k, round)
	}
	round := (*at).link
	if round.sent.unseen--; round.sent.unseen == 0 {
		r.open.pop(at)
		round.users--
	}
	round.users += 2 // to enter and to leave
	r.replay.do(l, step{kind: send, useful: l.useful, link: round})
	return round
}

func (r *run) leave(l *location, e *trace.Event) {
	depth := len(l.roles) - 1
	if depth < 0 {
		return
	}
	if l.roles[depth].Meets() {
		last := len(l.rounds) - 1
		if round := l.rounds[last]; round != nil && e.Flags&trace.Inferred == 0 {
			l.needs = append(l.needs, need{round, awaitSend})
		}
		l.rounds = l.rounds[:last]
	}
	if len(l.needs) > 0 {
		r.settle(l, e)
	}
	l.roles, l.working, l.since = l.roles[:depth], depth == 0 || l.roles[depth-1] == trace.Work, e.Time
}

// settle ends a call. Only now does l wait, so that all which the call posts has the clock of its entry.
func (r *run) settle(l *location, e *trace.Event) {
	since := l.waitingSince()
	for i, n := range l.needs {
		r.replay.do(l, step{kind: n.kind, time: e.Time, since: since, useful: l.useful, link: n.link, last: i == len(l.needs)-1})
	}
	l.needs = l.needs[:0]
}

func (l *location) waitingSince() time.Duration {
	if l.working {
		return l.now
	}
	return l.since
}

func (r *run) message(l *location, e *trace.Event) {
	own := key{id: e.ID, region: e.Ref, side: e.Location}
	switch e.Kind {
	case trace.Send:
		m := r.pair(e)
		m.sent.unseen, m.sentAt, m.size = 0, e.Time, e.Size
		m.cost = r.replay.network.cost(e.Size)
		if e.Flags&trace.Awaited != 0 {
			var awaited *link // eager sends keep their place in the order too
			if m.rendezvous = e.Size >= r.EagerLimit; m.rendezvous {
				awaited = m
				m.users++
			}
			r.open.push(r.open.find(own), own, awaited)
		}
		r.replay.do(l, step{kind: send, useful: l.useful, link: m})
	case trace.Sent:
		if m := r.open.pop(r.open.find(own)); m != nil {
			l.needs = append(l.needs, need{m, awaitPost})
		}
	case trace.Post:
		own.region = ^own.region
		m := r.post(l, e, step{kind: postEarlier, time: e.Time - time.Duration(e.Size)})
		r.open.push(r.open.find(own), own, m)
		l.posts++
	case trace.Receive:
		var m *link
		if own.region = ^own.region; l.posts > 0 {
			m = r.open.pop(r.open.find(own))
		}
		earlier := m != nil
		if earlier {
			l.posts--
		} else {
			m = r.post(l, e, step{kind: post, useful: l.useful})
		}
		// Any other message may have arrived before the call began.
		if m.sent.unseen == 0 && !l.working && (l.since <= m.sentAt || m.rendezvous && !earlier) {
			r.transfers.add(m.size, e.Time-max(l.since, m.sentAt))
		}
		l.needs = append(l.needs, need{m, awaitSend})
	}
	if l.working && len(l.needs) > 0 {
		r.settle(l, e)
	}
}

func (r *run) post(l *location, e *trace.Event, s step) *link {
	s.link = r.pair(e)
	s.link.posted.unseen = 0
	if s.link.rendezvous || s.link.sent.unseen > 0 { // else nobody asks
		r.replay.do(l, s)
	}
	return s.link
}

// pair returns the message that e is one half of.
func (r *run) pair(e *trace.Event) *link {
	k := key{id: e.ID, region: e.Ref, side: halves}
	at := r.open.find(k)
	// A queue holds only sends, or only receives.
	if head := *at; head != nil && (head.link.sent.unseen == 0) != (e.Kind == trace.Send) {
		return r.open.pop(at)
	}
	m := r.replay.newLink(1)
	m.users = 2
	r.open.push(at, k, m)
	return m
}
