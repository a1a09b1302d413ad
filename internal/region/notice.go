package region

import (
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/rt"
)

// MaxRecent is how many ended visits a goroutine's notice shows.
const MaxRecent = 4

const ringLen = 2 * MaxRecent

// A notice is what one goroutine tells others of its regions. It writes to the
// next slot of a ring and then publishes that, so it never waits, and being
// preempted halfway holds up no reader. A reader checks that it was not lapped.
type notice struct {
	goroutine rt.Goroutine
	slot      int // on the board
	exited    atomic.Bool
	name      atomic.Pointer[string]
	version   atomic.Uint64 // the latest of places
	places    [ringLen]struct {
		path         atomic.Pointer[Path]
		since, ended atomic.Uint64 // ended counts the visits written to past
	}
	past [ringLen]struct {
		path  atomic.Pointer[Path]
		ticks atomic.Uint64
	}
}

// A Stay is a time spent in a path, in [rt.Ticks].
type Stay struct {
	Path  *Path
	Ticks int64
}

// A Sighting is one goroutine at one moment.
type Sighting struct {
	ID     uint64
	Name   string
	Stay                   // so far; its Path is nil outside regions
	Recent [MaxRecent]Stay // latest first, until a nil Path
	glimpse
}

// A glimpse is the part of a sighting that is taken of every goroutine.
type glimpse struct {
	notice  *notice
	version uint64
	path    *Path
}

func (n *notice) post(path *Path, since int64, ended uint64) {
	version := n.version.Load() + 1
	place := &n.places[version%ringLen]
	if place.path.Load() != path {
		place.path.Store(path)
	}
	rt.Publish(&place.since, uint64(since))
	rt.Publish(&place.ended, ended)
	rt.Publish(&n.version, version)
}

func (n *notice) remember(index uint64, stay Stay) {
	past := &n.past[index%ringLen]
	if past.path.Load() != stay.Path {
		past.path.Store(stay.Path)
	}
	rt.Publish(&past.ticks, uint64(stay.Ticks))
}

// glance needs no second look: a slot that was lapped holds a later place, which is as true.
func (n *notice) glance() glimpse {
	version := n.version.Load()
	return glimpse{n, version, n.places[version%ringLen].path.Load()}
}

// read fails if the goroutine keeps changing regions faster than they can be copied.
func (n *notice) read(now int64) (s Sighting, ok bool) {
	for range 8 {
		s = Sighting{ID: n.goroutine.ID, glimpse: n.glance()}
		place := &n.places[s.version%ringLen]
		if s.path != nil {
			s.Stay = Stay{s.path, max(0, now-int64(place.since.Load()))}
		}
		ended := place.ended.Load()
		for i := range min(ended, MaxRecent) {
			past := &n.past[(ended-1-i)%ringLen]
			s.Recent[i] = Stay{past.path.Load(), int64(past.ticks.Load())}
		}
		if n.version.Load()-s.version < ringLen-MaxRecent {
			s.Name = *n.name.Load()
			return s, true
		}
	}
	return Sighting{}, false
}

// stale reports whether the goroutine has since proved to have exited where it was seen.
func (g glimpse) stale() bool {
	return g.notice.exited.Load() && g.notice.version.Load() == g.version
}
