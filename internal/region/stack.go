package region

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// MaxOpen is how many regions one goroutine can have open.
const MaxOpen = 1 << 16

const idMask = 1<<sessionShift - 1

// A stack is a goroutine's open regions.
type stack struct {
	pass      rt.Pass // first, so that a stamp finds the stack; it holds a key only while visits has room
	stamped   uint64  // the id of the visit on top, if it may end with a stamp
	visits    []Visit
	key       uint64 // of the audience that it is up to date with
	session   uint64
	begun     uint64
	outermost pathSet // in case they prove to be inside an unseen region

	anyElsewhere atomic.Bool
	mu           sync.Mutex
	elsewhere    []uint64 // ids that other goroutines ended
}

var stacks = rt.Local[stack]{Abandon: (*stack).abandon}

// abandon counts the regions that a goroutine left open when it exited.
func (s *stack) abandon() {
	s.pass.Key.Store(0)
	s.stamped = 0
	if len(s.visits) > 0 {
		a := present.Load()
		s.markLost()
		for i := range s.visits {
			if v := &s.visits[i]; a != nil && a.session == s.session && !v.Lost {
				a.misuse(v.Region, registry.SkippedEnd)
			}
		}
		s.visits = nil
	}
	s.outermost = pathSet{}
}

// innermost brings the stack up to date and returns the path on top, or nil.
func (s *stack) innermost(a *audience) *Path {
	if s.key != a.key || s.anyElsewhere.Load() {
		s.catchUp(a)
	}
	if len(s.visits) == 0 {
		return nil
	}
	top := &s.visits[len(s.visits)-1]
	if top.Path == nil {
		s.findPaths(a)
	}
	return top.Path
}

func (s *stack) pathInside(a *audience, parent *Path, r *Region) *Path {
	path := a.paths.find(parent, r)
	if path == nil {
		path = a.paths.child(parent, r)
	}
	if parent == nil {
		s.noteOutermost(path)
	}
	return path
}

func (s *stack) catchUp(a *audience) {
	if s.session != a.session {
		s.visits, s.outermost, s.session = nil, pathSet{}, a.session
	}
	s.pass.Key.Store(0)
	s.key, s.stamped = a.key, 0
	s.findPaths(a)
	s.markLost()
	for len(s.visits) > 0 && s.visits[len(s.visits)-1].Lost {
		s.pop(a, rt.Ticks())
	}
	// A lost visit under open ones is dropped once they have ended.
	if slices.ContainsFunc(s.visits, func(v Visit) bool { return v.Lost }) {
		s.anyElsewhere.Store(true)
	}
}

func (s *stack) endedElsewhere(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.elsewhere) < MaxOpen {
		s.elsewhere = append(s.elsewhere, id)
	}
	s.anyElsewhere.Store(true)
	s.pass.Key.Store(0)
}

func (s *stack) markLost() {
	s.mu.Lock()
	ids := s.elsewhere
	s.elsewhere = nil
	s.anyElsewhere.Store(false)
	s.mu.Unlock()
	slices.Sort(ids)
	for i := range s.visits {
		if _, found := slices.BinarySearch(ids, s.visits[i].id); found {
			s.visits[i].Lost = true
		}
	}
}

func (s *stack) push(a *audience, path *Path) *Visit {
	s.visits = slices.Grow(s.visits, 2) // one is for a stamp
	v := s.pushWithin(a)
	v.Path, v.Region, s.stamped = path, nil, 0
	if len(s.visits) == MaxOpen {
		s.pass.Key.Store(0)
	}
	return v
}

// pushWithin is the part of push that needs no more room, and gives no path.
func (s *stack) pushWithin(a *audience) *Visit {
	s.begun++
	n := len(s.visits)
	s.visits = s.visits[:n+1]
	v := &s.visits[n]
	v.Path, v.seenBy, v.stampedBelow = nil, a.key, s.stamped
	v.Inner, v.Lost, v.Received, v.id = 0, false, false, a.session|s.begun&idMask
	return v
}

// find returns the depth of the open visit with this id, or -1.
func (s *stack) find(id uint64) int {
	for depth := len(s.visits) - 1; depth >= 0 && s.visits[depth].id >= id; depth-- {
		if s.visits[depth].id == id {
			return depth
		}
	}
	return -1
}

func (s *stack) popSkipped(a *audience, keep int, now int64) {
	for len(s.visits) > keep {
		if v := &s.visits[len(s.visits)-1]; !v.Lost {
			a.misuse(v.Region, registry.SkippedEnd)
		}
		s.pop(a, now)
	}
}

func (s *stack) pop(a *audience, now int64) {
	top := len(s.visits) - 1
	v := &s.visits[top]
	v.End = max(now, v.Start)
	inner := v.Inner
	if v.Region != nil {
		if !v.Lost && !v.Folded {
			inner = v.End - v.Start
		}
		for i, o := range a.observers {
			if a.joined[i] <= v.seenBy {
				o.Leave(v)
			} else {
				o.Unseen(v.Path)
			}
		}
	}
	if s.visits, s.stamped = s.visits[:top], 0; v.seenBy == a.key {
		s.stamped = v.stampedBelow
	}
	if top == 0 {
		stacks.Release(s)
	} else {
		s.visits[top-1].Inner += inner
	}
}

func (s *stack) noteOutermost(p *Path) {
	if s.outermost.latest != p {
		s.outermost.add(p)
	}
}

// A pathSet is made for holding one path, or a few.
type pathSet struct {
	latest *Path
	ids    []uint64 // a bit for each path in others
	others []*Path
}

func (set *pathSet) add(p *Path) {
	if old := set.latest; old != nil {
		word, bit := old.ID/64, uint64(1)<<(old.ID%64)
		if word >= len(set.ids) {
			set.ids = append(set.ids, make([]uint64, word+1-len(set.ids))...)
		}
		if set.ids[word]&bit == 0 {
			set.ids[word] |= bit
			set.others = append(set.others, old)
		}
	}
	set.latest = p
}

func (set *pathSet) all(yield func(*Path) bool) {
	for _, p := range set.others {
		if !yield(p) {
			return
		}
	}
	if set.latest != nil {
		yield(set.latest)
	}
}
