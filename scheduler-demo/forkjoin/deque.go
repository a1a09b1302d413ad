package forkjoin

import (
	"math/bits"
	"sync/atomic"
)

// cacheLinePad keeps what different workers write apart. Processors fetch
// 64-byte lines in pairs.
type cacheLinePad [128]byte

// A deque is a worker's queue: Chase and Lev's, with a bound. Its owner pushes
// and pops at the bottom, where the data is still in its cache. Thieves take
// the oldest task, at the top, which tends to stand for the most work.
type deque struct {
	top    atomic.Int64
	bottom atomic.Int64
	slots  []atomic.Pointer[fork] // a ring whose size is a power of two
	limit  int
	_      cacheLinePad
}

func (d *deque) init(limit int) {
	d.limit = limit
	d.slots = make([]atomic.Pointer[fork], 1<<bits.Len(uint(limit-1)))
}

func (d *deque) slot(i int64) *atomic.Pointer[fork] {
	return &d.slots[i&int64(len(d.slots)-1)]
}

// push adds up to n tasks of f, and returns how many fitted. It is for the owner.
func (d *deque) push(f *fork, n int) int {
	bottom := d.bottom.Load()
	n = min(n, d.limit-int(bottom-d.top.Load()))
	for i := range int64(n) {
		d.slot(bottom + i).Store(f)
	}
	d.bottom.Store(bottom + int64(n))
	return n
}

// pop takes the newest task, if there is one. It is for the owner.
func (d *deque) pop() *fork {
	last := d.bottom.Load() - 1
	if last < d.top.Load() {
		return nil
	}
	// A thief that misses this store has read top before the load below, so
	// only the last task can be in dispute.
	d.bottom.Store(last)
	top := d.top.Load()
	if top < last {
		return d.slot(last).Load()
	}
	won := top == last && d.top.CompareAndSwap(top, top+1)
	d.bottom.Store(last + 1)
	if !won {
		return nil
	}
	return d.slot(last).Load()
}

// steal takes the oldest task. It fails if there is none, or another worker gets it first.
func (d *deque) steal() *fork {
	top := d.top.Load()
	if top >= d.bottom.Load() {
		return nil
	}
	f := d.slot(top).Load()
	if !d.top.CompareAndSwap(top, top+1) {
		return nil
	}
	return f
}

func (d *deque) len() int {
	// Loading top last keeps the result within the limit.
	bottom := d.bottom.Load()
	return int(max(0, bottom-d.top.Load()))
}
