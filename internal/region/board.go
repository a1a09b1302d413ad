package region

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/rt"
)

// Limits of a [Board].
const (
	MaxFollowed = 1 << 14
	MaxListed   = 256
	// The rest of the list is kept for paths that it does not show yet.
	listedFreely = MaxListed * 3 / 4
	// A goroutine that finds the board full looks at this many notices for one to take over.
	reclaimTries = 16
)

// A Board is an [Observer] that lets any goroutine see which regions the others are in.
type Board struct {
	seats      rt.Local[seat]
	notices    [MaxFollowed]atomic.Pointer[notice]
	used       atomic.Int64  // notices from here on are nil
	unfollowed atomic.Int64  // goroutines in regions that found the board full
	hand       atomic.Uint64 // where reclaim looks next

	mu   sync.Mutex // taken as goroutines come and go, and never to look
	free []int
}

// A seat is the part of a goroutine's state that only it touches.
type seat struct {
	notice *notice // nil if the board was full
	open   []openVisit
	ended  uint64
}

type openVisit struct {
	path  *Path
	start int64
}

// NewBoard returns a board to pass to [Observe].
func NewBoard() *Board {
	b := new(Board)
	b.seats.Abandon = func(s *seat) {
		if s.notice != nil {
			b.remove(s.notice)
		} else if len(s.open) > 0 {
			b.unfollowed.Add(-1)
		}
		*s = seat{open: s.open[:0]}
	}
	return b
}

// add returns a notice for the calling goroutine, or nil if there is no room.
func (b *Board) add() *notice {
	n, name := &notice{goroutine: rt.Self()}, GoroutineName()
	n.name.Store(&name)
	if b.pin(n) || b.reclaim() && b.pin(n) {
		return n
	}
	return nil
}

// pin reports whether there was a slot for n.
func (b *Board) pin(n *notice) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch last := len(b.free) - 1; {
	case last >= 0:
		n.slot, b.free = b.free[last], b.free[:last]
	case b.used.Load() < MaxFollowed:
		n.slot = int(b.used.Add(1) - 1)
	default:
		return false
	}
	b.notices[n.slot].Store(n)
	return true
}

// reclaim tries to free the slot of a goroutine that has exited. Sweeps come only
// with scenes, so without it a burst long past would blind the next one.
func (b *Board) reclaim() bool {
	for range reclaimTries {
		if n := b.notices[b.hand.Add(1)%MaxFollowed].Load(); n != nil && n.goroutine.Exited() {
			b.remove(n)
			return true
		}
	}
	return false
}

func (b *Board) remove(n *notice) {
	if n.exited.Swap(true) {
		return
	}
	b.notices[n.slot].Store(nil)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.free = append(b.free, n.slot)
}

// Enter implements [Observer].
func (b *Board) Enter(v *Visit) {
	s := b.seats.Acquire()
	if s.notice == nil && len(s.open) == 0 {
		if s.notice, s.ended = b.add(), 0; s.notice == nil {
			b.unfollowed.Add(1)
		}
	}
	s.open = append(s.open, openVisit{v.Path, v.Start})
	if s.notice != nil {
		s.notice.post(v.Path, v.Start, s.ended)
	}
}

// Leave implements [Observer].
func (b *Board) Leave(v *Visit) {
	s := b.seats.Acquire()
	if len(s.open) == 0 {
		return
	}
	var outer openVisit
	if s.open = s.open[:len(s.open)-1]; len(s.open) > 0 {
		outer = s.open[len(s.open)-1]
	}
	if s.notice == nil {
		if len(s.open) == 0 {
			b.unfollowed.Add(-1)
		}
		return
	}
	if !v.Lost {
		s.notice.remember(s.ended, Stay{v.Path, v.End - v.Start})
		s.ended++
	}
	s.notice.post(outer.path, outer.start, s.ended)
}

// Named implements [NameObserver].
func (b *Board) Named(name string) {
	if s := b.seats.Get(); s != nil && s.notice != nil {
		s.notice.name.Store(&name)
	}
}

// Unseen implements [Observer].
func (*Board) Unseen(*Path) {}

// Send implements [Observer].
func (*Board) Send(*Path, *Region, uint64, int) {}

// Misuse implements [Observer].
func (*Board) Misuse() {}

// Sweep removes the goroutines that have exited, also from surveys already
// taken. It may stop the world, as [rt.Departures] does.
func (b *Board) Sweep() {
	var present []*notice
	for i := range b.used.Load() {
		if n := b.notices[i].Load(); n != nil {
			present = append(present, n)
		}
	}
	if len(present) == 0 {
		return
	}
	exited := rt.Departures()
	for _, n := range present {
		if exited(n.goroutine) {
			b.remove(n)
		}
	}
}

// A Survey is a board at about one moment.
type Survey struct {
	Unfollowed int
	inside     []glimpse // of every goroutine in a region
	listed     []Sighting
}

// Survey takes no lock, and makes no goroutine wait.
func (b *Board) Survey() Survey {
	used, now := b.used.Load(), rt.Ticks()
	s := Survey{int(b.unfollowed.Load()), make([]glimpse, 0, used), make([]Sighting, 0, min(used, MaxListed))}
	var shown [MaxPathID/64 + 1]uint64
	for i := range used {
		n := b.notices[i].Load()
		if n == nil || n.goroutine.Exited() {
			continue
		}
		g := n.glance()
		novel := g.path != nil && shown[g.path.ID/64]&(1<<(g.path.ID%64)) == 0
		if len(s.listed) < listedFreely || novel && len(s.listed) < MaxListed {
			if sighting, ok := n.read(now); ok {
				s.listed, g = append(s.listed, sighting), sighting.glimpse
			}
		}
		if g.path != nil {
			shown[g.path.ID/64] |= 1 << (g.path.ID % 64)
			s.inside = append(s.inside, g)
		}
	}
	return s
}

// Bytes is about how much memory the survey holds.
func (s Survey) Bytes() int { return 24*cap(s.inside) + 128*cap(s.listed) }

// Result returns how many goroutines were in each path, and up to [MaxListed] of them in full.
func (s Survey) Result() (census map[*Path]int, listed []Sighting) {
	census = map[*Path]int{}
	for _, g := range s.inside {
		if !g.stale() {
			census[g.path]++
		}
	}
	return census, slices.DeleteFunc(s.listed, Sighting.stale)
}
