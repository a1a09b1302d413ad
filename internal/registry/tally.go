package registry

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/hist"
	"github.com/sdekit/sdekit/internal/rt"
)

// private is what a view of goroutines has counted.
type private struct {
	whole    atomic.Int64
	float    atomic.Uint64
	recorder atomic.Pointer[hist.Recorder]
}

func (p *private) add(u Update) {
	switch u.Form {
	case FormCounter:
		p.whole.Add(u.Int)
	case FormFloatCounter:
		rt.AtomicAddFloat(&p.float, u.Float)
	default:
		if p.recorder.Load() == nil {
			p.recorder.CompareAndSwap(nil, new(hist.Recorder))
		}
		rt.Bypass(u.Float, p.recorder.Load())
	}
}

func (p *private) total() Total {
	return Total{Number: Number{Int: p.whole.Load(), Float: math.Float64frombits(p.float.Load())}}
}

// A Tally sends the updates of some goroutines to views made by [OpenPrivate].
type Tally struct {
	views   []*View
	shared  bool
	join    func() (leave func()) // nil unless made by StartOutsideTally
	stopped atomic.Bool
}

// A Link makes tallies count one goroutine.
type Link struct {
	tallies []*Tally
	leaves  []func() // what their join functions returned
	cut     atomic.Bool
}

type goroutineLinks struct{ links []*Link }

var (
	linked         = rt.Local[goroutineLinks]{Abandon: func(g *goroutineLinks) { g.links = nil }}
	runningTallies atomic.Int64
)

// StartTally counts the calling goroutine until Stop. If shared, so are the
// goroutines that attach to it.
func StartTally(views []*View, shared bool) *Tally {
	t := &Tally{views: views, shared: shared}
	runningTallies.Add(1)
	t.setArmed(true)
	Attach([]*Tally{t})
	return t
}

// StartOutsideTally is for a meter that counts the calling goroutine by other
// means. Each goroutine that attaches to this one calls join, and what that
// returns is called once when the link is cut. Either can still come after Stop.
func StartOutsideTally(join func() (leave func())) *Tally {
	t := StartTally(nil, true)
	t.join = join // only now, so that this goroutine does not join itself
	return t
}

// Stop ends the counting. It may be called on any goroutine.
func (t *Tally) Stop() {
	t.stopped.Store(true)
	t.setArmed(false)
	runningTallies.Add(-1)
	pruneLinks()
}

func (t *Tally) setArmed(armed bool) {
	if len(t.views) == 0 {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	for _, v := range t.views {
		v.setArmed(armed)
	}
}

// counting yields the tallies that count the goroutine.
func (g *goroutineLinks) counting(yield func(*Tally) bool) {
	if g == nil {
		return
	}
	for _, link := range g.links {
		for _, t := range link.tallies {
			if !link.cut.Load() && !t.stopped.Load() && !yield(t) {
				return
			}
		}
	}
}

// CaptureTallies returns the shared tallies that count the calling goroutine.
func CaptureTallies() (shared []*Tally) {
	if runningTallies.Load() == 0 {
		return nil
	}
	for t := range linked.Get().counting {
		if t.shared {
			shared = append(shared, t)
		}
	}
	return shared
}

// Attach makes the tallies count the calling goroutine, once each, until the link is cut.
func Attach(tallies []*Tally) *Link {
	if len(tallies) == 0 {
		return nil
	}
	g := linked.Acquire()
	g.prune()
	for already := range g.counting {
		if slices.Contains(tallies, already) {
			tallies = slices.DeleteFunc(slices.Clone(tallies), func(t *Tally) bool { return t == already })
		}
	}
	link := &Link{tallies: tallies}
	g.links = append(g.links, link)
	for _, t := range tallies {
		if t.join != nil && !t.stopped.Load() {
			link.leaves = append(link.leaves, t.join())
		}
	}
	return link
}

// Cut ends the link, which may be nil. It may be called on any goroutine.
func (l *Link) Cut() {
	if l == nil || l.cut.Swap(true) {
		return
	}
	for _, leave := range l.leaves {
		leave()
	}
	pruneLinks()
}

func pruneLinks() {
	if g := linked.Get(); g != nil && len(g.links) > 0 {
		if g.prune(); len(g.links) == 0 {
			linked.Release(g)
		}
	}
}

// prune never changes the old list: a listener may get here while tallyUpdate walks it.
func (g *goroutineLinks) prune() {
	var kept []*Link
	for _, link := range g.links {
		if !link.cut.Load() && slices.ContainsFunc(link.tallies, func(t *Tally) bool { return !t.stopped.Load() }) {
			kept = append(kept, link)
		}
	}
	g.links = kept
}

func tallyUpdate(u Update) {
	for t := range linked.Get().counting {
		for _, v := range t.views {
			v.tally(u)
		}
	}
}

func (v *View) tally(u Update) {
	if v.event == u.Source.event && u.Source.labels.match(v.selector) {
		hear := v.root.listener.Load() // first, or it might be one whose baseline holds u
		if v.private.add(u); hear != nil {
			(*hear)(u)
		}
	}
	for _, member := range v.memberViews() {
		member.tally(u)
	}
}
