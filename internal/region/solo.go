package region

import (
	"slices"
	"unsafe"

	"github.com/sdekit/sdekit/internal/rt"
)

// A Soloist is an [Observer] that, while it is the only one, lets plain enters
// and leaves go straight to its tapes, unannounced. Such visits have no Start, and
// get their paths only if someone asks.
type Soloist interface {
	// Solo returns the zero value if the observer must hear of every visit.
	Solo() Solo
	// Track returns the calling goroutine's.
	Track() *rt.Track
}

// A Solo says where a soloist's records go.
type Solo struct {
	Tapes *rt.Tapes
	// A region's enter has the head Traced[Slot] ^ Serial, if that is below 2^31.
	Slot   uint
	Serial uint64
}

// Enter is [Begin] for a region that is not a barrier.
func Enter(r *Region) Span {
	if a := present.Load(); a != nil && a.solo.Tapes != nil && r != nil {
		if head := r.Traced[a.solo.Slot%MaxTracers].Load() ^ a.solo.Serial; head < 1<<31 {
			if pass := rt.StampEnter(a.solo.Tapes, a.key, head); pass != nil {
				s := (*stack)(unsafe.Pointer(pass))
				v := s.pushWithin(a)
				v.Region, s.stamped = r, v.id
				if len(s.visits) == min(cap(s.visits), MaxOpen) {
					s.pass.Key.Store(0)
				}
				return Span{r, s, v.id}
			}
		}
	}
	return Begin(r, 0, 0)
}

// End leaves the span's region.
func End(span Span) {
	// Until the stamp succeeds, the stack may be another goroutine's.
	if a, s := present.Load(), span.owner; rt.Fast() && a != nil && a.solo.Tapes != nil && s != nil && s.stamped == span.id {
		if rt.StampLeave(a.solo.Tapes, a.key, &s.pass) != nil {
			top := len(s.visits) - 1
			s.stamped, s.visits = s.visits[top].stampedBelow, s.visits[:top]
			return
		}
	}
	end(span)
}

// grantPass lets the goroutine stamp, if a has a soloist. The stack is up to date.
func (s *stack) grantPass(a *audience) {
	if a.solo.Tapes == nil || len(s.visits) == MaxOpen || s.pass.Key.Load() == a.key {
		return
	}
	s.visits = slices.Grow(s.visits, 1)
	a.soloist.Track().Pass = &s.pass
	if s.pass.Key.Store(a.key); s.anyElsewhere.Load() {
		s.pass.Key.Store(0)
	}
}

// findPaths gives the stamped visits their paths.
func (s *stack) findPaths(a *audience) {
	first := len(s.visits)
	for first > 0 && s.visits[first-1].Path == nil {
		first--
	}
	var parent *Path
	if first > 0 {
		parent = s.visits[first-1].Path
	}
	for i := first; i < len(s.visits); i++ {
		v := &s.visits[i]
		v.Path = s.pathInside(a, parent, v.Region)
		v.Start, v.Folded, parent = 0, v.Path == parent, v.Path
	}
}
