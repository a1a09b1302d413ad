package rt

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A Depth locates a live frame by its distance from the top of its goroutine's
// stack, which stays true when the stack moves.
type Depth uintptr

// A Frame is a return address, and where it lies above the frame that a walk began at.
type Frame struct{ offset, PC uintptr } //nolint:unused // assembly uses offset

// An Amount is a sum with a whole and a fractional part, so that counts stay exact.
type Amount struct {
	Int   int64
	Float float64
}

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Int + b.Int, a.Float + b.Float} }

// A PathSum is the total of one call path, less what a [PathCache] holds for it.
type PathSum struct {
	whole  atomic.Int64
	float  atomic.Uint64
	frames atomic.Pointer[[]Frame] // padded for comparing in groups
}

// Add adds to the sum.
func (s *PathSum) Add(a Amount) {
	if a.Int != 0 {
		s.whole.Add(a.Int)
	}
	if a.Float != 0 {
		AtomicAddFloat(&s.float, a.Float)
	}
}

// Load returns the sum.
func (s *PathSum) Load() Amount { return Amount{s.whole.Load(), math.Float64frombits(s.float.Load())} }

const (
	cachedPs        = 1024
	setBits         = 6
	ways            = 4
	framesPerGroup  = 4
	maxCachedFrames = 1 << 18
	setMultiplier   = 0x1E3779B97F4A7C15
)

// A PathCache lets [AddToPath] recognise a call path without walking it.
//
// A return address fixes the size of its function's frame, and so the place of
// the next return address. A stack of the same depth that has the same
// addresses in the same places is therefore the same path, and those loads do
// not wait for each other as a walk's do.
type PathCache struct {
	perP   [cachedPs]atomic.Pointer[pathSets]
	frames atomic.Int64 // kept by the sums
}

type pathSets struct {
	sets [1 << setBits][ways]pathSlot
	// The claim is needed to move a slot's amounts to its sum.
	claimed atomic.Bool
}

type pathSlot struct {
	depth        Depth
	key1, key2   unsafe.Pointer
	frames       *Frame
	groups       uintptr
	sum          *PathSum
	whole, float atomic.Uint64
}

const setSize = ways * unsafe.Sizeof(pathSlot{}) //nolint:unused // assembly uses it

func (s *pathSlot) held() Amount {
	return Amount{int64(s.whole.Load()), math.Float64frombits(s.float.Load())}
}

// Remember may have later calls of [AddToPath] with these keys, from this path,
// add to sum. The frames are the outer part of what [Walk] found from depth.
func (c *PathCache) Remember(depth Depth, key1, key2 unsafe.Pointer, frames []Frame, sum *PathSum) {
	kept := c.keep(frames, sum)
	if kept == nil {
		return
	}
	// Replacing seldom keeps the cost down where paths outnumber the ways.
	victim := rand.N(4 * ways)
	own := c.pinSets()
	defer unpin()
	if own == nil {
		return
	}
	set := &own.sets[(uint64(depth)+uint64(uintptr(key1))+2*uint64(uintptr(key2)))*setMultiplier>>(64-setBits)]
	for way := ways - 1; way >= 0; way-- {
		if set[way].depth == 0 {
			victim = way
		}
	}
	if victim >= ways || !own.claimed.CompareAndSwap(false, true) {
		return
	}
	slot := &set[victim]
	if slot.sum != nil {
		slot.sum.Add(slot.held())
	}
	*slot = pathSlot{depth: depth, key1: key1, key2: key2, frames: &kept[0], groups: uintptr(len(kept) / framesPerGroup), sum: sum}
	own.claimed.Store(false)
}

// keep returns the sum's lasting copy of its frames, or nil if there is no room for one.
func (c *PathCache) keep(frames []Frame, sum *PathSum) []Frame {
	if kept := sum.frames.Load(); kept != nil {
		return *kept
	}
	if len(frames) == 0 || c.frames.Load() >= maxCachedFrames {
		return nil
	}
	padded := make([]Frame, (len(frames)+framesPerGroup-1)/framesPerGroup*framesPerGroup)
	for i := range padded {
		padded[i] = frames[min(i, len(frames)-1)]
	}
	c.frames.Add(int64(len(padded)))
	sum.frames.Store(&padded)
	return padded
}

// pinSets pins the goroutine and returns its P's sets, or nil if it can have none.
func (c *PathCache) pinSets() *pathSets {
	for {
		p := pin()
		if p >= cachedPs {
			return nil
		}
		if own := c.perP[p].Load(); own != nil {
			return own
		}
		unpin()
		c.perP[p].CompareAndSwap(nil, new(pathSets))
	}
}

// Read gives read what the cache holds for each sum. Until read returns, none
// of that moves to the sums. Updates go on meanwhile.
func (c *PathCache) Read(read func(held map[*PathSum]Amount)) {
	held := map[*PathSum]Amount{}
	for p := range c.perP {
		own := c.perP[p].Load()
		if own == nil {
			continue
		}
		for !own.claimed.CompareAndSwap(false, true) {
			runtime.Gosched()
		}
		defer own.claimed.Store(false)
		for i := range own.sets {
			for way := range ways {
				if slot := &own.sets[i][way]; slot.sum != nil {
					held[slot.sum] = held[slot.sum].Plus(slot.held())
				}
			}
		}
	}
	read(held)
}
