package gotrace

import (
	"cmp"
	"strings"

	xtrace "golang.org/x/exp/trace"

	"github.com/sdekit/sdekit/analysis/trace"
)

// maxScopes is how deep regions of runtime/trace nest before further ones are ignored.
const maxScopes = 64

// A goroutine is one that has not ended yet.
//
// Its life is a series of spans. A span's step is spooled as an end when it begins, and
// amended once it is known. So a wait that never finishes is no part of the life.
type goroutine struct {
	index  int32
	state  xtrace.GoState
	reason string // for which it is blocked
	span   int64  // the place of its open span's step, or noSpan

	last   *stack // where it was seen last; nil until it is
	sample path   // where it was interrupted, if that was since its last operation

	scopes    []scope
	ignored   int // scopes past maxScopes
	assisting bool
}

const noSpan = -1

func (s *scanner) goroutine(id xtrace.GoID) *goroutine {
	g := s.live[id]
	if g == nil {
		g = &goroutine{index: int32(len(s.members)), span: noSpan}
		s.live[id], s.members = g, append(s.members, member{id: uint64(id)})
	}
	return g
}

// running returns the goroutine that caused e, or nil.
func (s *scanner) running(e *xtrace.Event) *goroutine {
	if g := s.live[e.Goroutine()]; g != nil && g.state == xtrace.GoRunning {
		return g
	}
	return nil
}

func (s *scanner) begin(g *goroutine) { g.span = s.spool.add(step{time: s.now, who: g.index}) }

// settle says where g spent its open span: in some functions, and then in a state unless that is negative.
func (s *scanner) settle(g *goroutine, functions path, state int32) {
	if g.span == noSpan {
		return
	}
	at := s.weave(functions, g.scopes)
	if at == 0 {
		at = s.child(at, s.state("no stack", trace.Work))
	}
	if g.assisting {
		at = s.child(at, s.state(markAssist, trace.Work))
	}
	if state >= 0 {
		at = s.child(at, state)
	}
	s.spool.moveTo(g.span, at)
	g.span = noSpan
}

// see notes that g is at st, unless that is nil.
func (s *scanner) see(g *goroutine, st *stack) {
	if st == nil {
		return
	}
	if g.last == nil {
		s.members[g.index].hidden = st.system
	}
	g.last = st
}

func (g *goroutine) caller() path {
	if g.last == nil {
		return 0
	}
	return g.last.caller
}

// where returns the best guess at the functions that g is in.
func (g *goroutine) where() path { return cmp.Or(g.sample, g.caller()) }

// interrupt ends a running span at a moment that g did not choose. Such a stack shows where
// time goes, so it stands for the span before it, and for the one up to the next operation.
func (s *scanner) interrupt(g *goroutine, st *stack) {
	if s.see(g, st); st != nil && st.sampled != 0 {
		g.sample = st.sampled
	}
	s.settle(g, g.where(), -1)
}

// operate ends a running span at something that g did, such as a send.
func (s *scanner) operate(g *goroutine, st *stack) {
	s.see(g, st)
	s.settle(g, g.where(), -1)
	g.sample = 0
}

// send records that from, which is running, lets to go on.
func (s *scanner) send(from, to *goroutine, flow int32, st *stack) {
	moved := from.sample != 0
	if s.operate(from, st); moved {
		s.begin(from)
		s.settle(from, from.caller(), -1)
	}
	s.spool.add(step{s.now, message, flow, from.index, to.index})
	s.begin(from)
}

func (s *scanner) transition(e *xtrace.Event) {
	t := e.StateTransition()
	if t.Resource.Kind != xtrace.ResourceGoroutine {
		return
	}
	_, to := t.Goroutine()
	g, st := s.goroutine(t.Resource.Goroutine()), s.stackOf(t.Stack)
	if to == g.state { // each generation of the trace repeats all states
		return
	}
	switch g.state {
	case xtrace.GoUndetermined:
		s.appear(e, g, st)
	case xtrace.GoRunning:
		s.stop(g, to, t.Reason, st)
	case xtrace.GoRunnable:
		s.settle(g, g.where(), s.runnable)
	case xtrace.GoSyscall:
		if to == xtrace.GoRunning { // it kept its P, so no other goroutine could have that
			s.settle(g, g.where(), s.quickSyscall)
		} else {
			s.settle(g, g.where(), s.syscall)
		}
	case xtrace.GoWaiting:
		s.wake(e, g)
	}
	// One that was blocked before the trace began lives from when it wakes.
	dormant := g.state == xtrace.GoUndetermined && (to == xtrace.GoWaiting || to == xtrace.GoSyscall)
	if g.state, g.reason = to, t.Reason; !dormant {
		s.begin(g)
	}
	if to == xtrace.GoNotExist {
		delete(s.live, t.Resource.Goroutine())
	}
}

func (s *scanner) appear(e *xtrace.Event, g *goroutine, st *stack) {
	s.see(g, st)
	if from, _ := e.StateTransition().Goroutine(); from == xtrace.GoNotExist {
		if creator := s.running(e); creator != nil {
			s.send(creator, g, s.state("go", trace.Flow), s.stackOf(e.Stack()))
		}
	}
}

func (s *scanner) stop(g *goroutine, to xtrace.GoState, reason string, st *stack) {
	switch {
	case reason == "preempted":
		s.interrupt(g, st)
	case to == xtrace.GoNotExist && g.last != nil: // an exit has no stack
		s.settle(g, cmp.Or(g.sample, g.last.entry), -1)
	case g.assisting:
		s.settle(g, g.where(), -1)
	default:
		s.operate(g, st)
	}
}

func (s *scanner) wake(e *xtrace.Event, g *goroutine) {
	name, waker, st := g.reason, s.running(e), s.stackOf(e.Stack())
	if waker != nil && waker.last == nil {
		s.see(waker, st)
	}
	byPeer := waker != nil && !s.members[waker.index].hidden
	switch name {
	case "":
		if name = "coroutine"; g.span == noSpan {
			name = "wake"
		}
	case "sync":
		if g.last != nil {
			name = cmp.Or(g.last.lock, name)
		}
	case "chan receive", "select":
		if waker == nil {
			name = "timer"
		}
	case "chan send", "sync.(*Cond).Wait", "synctest":
	case "preempted":
		name, byPeer = "runnable", false
	default: // whoever happens to poll the network or run a timer is not its cause
		if byPeer = false; strings.Contains(name, "GC") {
			name = "GC"
		}
	}
	if !byPeer {
		s.settle(g, g.where(), s.state(name, trace.Wait))
		return
	}
	flow := s.state(name, trace.Flow)
	s.settle(g, g.where(), flow)
	s.send(waker, g, flow, st)
}

// annotate handles the calls of runtime/trace, which all show a stack.
func (s *scanner) annotate(e *xtrace.Event, g *goroutine) {
	s.operate(g, s.stackOf(e.Stack()))
	s.begin(g)
	switch kind := e.Kind(); {
	case kind == xtrace.EventRegionBegin && len(g.scopes) == maxScopes:
		g.ignored++
	case kind == xtrace.EventRegionBegin:
		g.scopes = append(g.scopes, scope{s.region("", cmp.Or(e.Region().Type, "(region)"), trace.Work), g.caller()})
	case kind == xtrace.EventRegionEnd && g.ignored > 0:
		g.ignored--
	case kind == xtrace.EventRegionEnd && len(g.scopes) > 0: // else it began before the trace
		g.scopes = g.scopes[:len(g.scopes)-1]
	}
}
