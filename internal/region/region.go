// Package region follows which regions each goroutine is in, while someone observes.
package region

import (
	"hash/maphash"
	"sync/atomic"
	"unique"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Kind says what a goroutine does in a region.
type Kind uint8

const (
	Work Kind = iota
	Wait
	Receive
	Barrier
)

// A Name identifies a region in paths. Instances of a library share them.
type Name struct {
	Library, Region string
	Kind            Kind
}

// String returns LIBRARY::REGION.
func (n Name) String() string {
	if n.Library == "" {
		return n.Region
	}
	return n.Library + "::" + n.Region
}

// A Region is one library instance's declaration.
type Region struct {
	name   unique.Handle[Name]
	hash   uint32
	Labels registry.Labels
	// Traced is where each running tracer keeps its number for the region.
	Traced [MaxTracers]atomic.Uint64
}

// MaxTracers is how many tracers can run at once.
const MaxTracers = 4

var seed = maphash.MakeSeed()

// New declares a region.
func New(library, name string, labels registry.Labels, kind Kind) *Region {
	handle := unique.Make(Name{library, name, kind})
	return &Region{name: handle, hash: uint32(maphash.Comparable(seed, handle)), Labels: labels}
}

// Name returns the region's name.
func (r *Region) Name() Name { return r.name.Value() }

// A Span is the right to end a visit. One that began unobserved has only its Region.
type Span struct {
	Region *Region
	owner  *stack
	id     uint64
}

// Begin enters r, which may be nil. A barrier has a round and parties.
func Begin(r *Region, round uint64, parties int) Span {
	a := present.Load()
	if a == nil || r == nil {
		return Span{Region: r}
	}
	s := stacks.Acquire()
	parent := s.innermost(a)
	if len(s.visits) == MaxOpen {
		a.misuse(r, registry.OverLimit)
		return Span{}
	}
	path := s.pathInside(a, parent, r)
	v := s.push(a, path)
	v.Region, v.Key, v.Parties, v.Folded = r, round, int32(parties), path == parent
	v.Start = rt.Ticks()
	id := v.id
	for _, o := range a.observers {
		o.Enter(v)
	}
	s.grantPass(a)
	return Span{r, s, id}
}

// Recv ends a flow's wait with the message that it received.
func Recv(span Span, id uint64) {
	if s := stacks.Get(); s != nil && s == span.owner {
		if i := s.find(span.id); i >= 0 {
			s.visits[i].Key, s.visits[i].Received = id, true
		}
	}
	end(span)
}

func end(span Span) {
	a := present.Load()
	if a == nil || span == (Span{}) {
		return
	}
	now := rt.Ticks()
	if span.id&^idMask != a.session {
		a.endUnseen(span, now)
		return
	}
	s := stacks.Get()
	if s != span.owner {
		span.owner.endedElsewhere(span.id)
		a.misuse(span.Region, registry.ForeignEnd)
		return
	}
	s.innermost(a)
	depth := s.find(span.id)
	if depth < 0 || s.visits[depth].Lost {
		a.misuse(span.Region, registry.RepeatedEnd)
		return
	}
	if depth < len(s.visits)-1 {
		s.popSkipped(a, depth+1, now)
	}
	s.pop(a, now)
}

// endUnseen ends a region that began before the observation did. What the
// goroutine took for outermost regions were inside it.
func (a *audience) endUnseen(span Span, now int64) {
	if s := stacks.Get(); s != nil && s.session == a.session {
		s.innermost(a)
		s.popSkipped(a, 0, now)
		for path := range s.outermost.all {
			a.unseen(path)
		}
		s.outermost = pathSet{}
	}
	if span.Region != nil {
		a.unseen(a.paths.child(nil, span.Region))
	}
}

// Send reports a message of a flow, which may be nil.
func Send(flow *Region, id uint64, bytes int) {
	if a := present.Load(); a != nil && flow != nil {
		from := Current()
		for _, o := range a.observers {
			o.Send(from, flow, id, bytes)
		}
	}
}

// Current returns the path that the calling goroutine is in, or nil.
func Current() *Path {
	if a := present.Load(); a != nil {
		if s := stacks.Get(); s != nil && len(s.visits) > 0 {
			return s.innermost(a)
		}
	}
	return nil
}

// A Place is a path for other goroutines to attach to.
type Place struct {
	path    *Path
	session uint64
}

// Capture returns the calling goroutine's place.
func Capture() Place {
	if a := present.Load(); a != nil {
		return Place{Current(), a.session}
	}
	return Place{}
}

// Attach puts the calling goroutine in the place until the span ends.
func (p Place) Attach() Span {
	a := present.Load()
	if a == nil || p.path == nil || p.session != a.session {
		return Span{}
	}
	s := stacks.Acquire()
	if s.innermost(a); len(s.visits) == MaxOpen {
		a.misuse(nil, registry.OverLimit)
		return Span{}
	}
	return Span{owner: s, id: s.push(a, p.path).id}
}
