package rt

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// An idTable is the portable side of Local. Ids are never reused, so it sweeps
// itself when it outgrows the number of goroutines.
type idTable[T any] struct {
	entries  sync.Map // goroutine id to *idEntry[T]
	count    atomic.Int64
	sweeping sync.Mutex
}

type idEntry[T any] struct {
	value T // first, so that release finds the entry from it
	state atomic.Int32
}

const (
	entryHeld = iota
	entryIdle
	entrySwept
)

// spareEntries is how far the table may outgrow the goroutines.
const spareEntries = 1024

func (t *idTable[T]) get() *T {
	if t.count.Load() == 0 {
		return nil
	}
	if e, ok := t.entries.Load(idFromTraceback()); ok {
		return &e.(*idEntry[T]).value
	}
	return nil
}

func (t *idTable[T]) acquire(abandon func(*T)) *T {
	id := idFromTraceback()
	if found, ok := t.entries.Load(id); ok {
		e := found.(*idEntry[T])
		if e.state.CompareAndSwap(entryIdle, entryHeld) || e.state.Load() == entryHeld {
			return &e.value
		}
	}
	e := new(idEntry[T])
	t.entries.Store(id, e)
	if t.count.Add(1) > 4*int64(runtime.NumGoroutine())+2*spareEntries && t.sweeping.TryLock() {
		t.sweep(abandon)
		t.sweeping.Unlock()
	}
	return &e.value
}

func (t *idTable[T]) release(value *T) {
	(*idEntry[T])(unsafe.Pointer(value)).state.CompareAndSwap(entryHeld, entryIdle)
}

// sweep drops idle entries, and those of exited goroutines if many remain.
// Finding the latter stops the world, which only leaks make necessary.
func (t *idTable[T]) sweep(abandon func(*T)) {
	held := map[uint64]*idEntry[T]{}
	for id, found := range t.entries.Range {
		e := found.(*idEntry[T])
		if e.state.CompareAndSwap(entryIdle, entrySwept) {
			t.entries.CompareAndDelete(id, e)
			t.count.Add(-1)
		} else {
			held[id.(uint64)] = e
		}
	}
	if len(held) <= 2*runtime.NumGoroutine()+spareEntries {
		return
	}
	live := liveGoroutines()
	for id, e := range held {
		if !live[id] {
			t.entries.Delete(id)
			t.count.Add(-1)
			if !raceEnabled { // the detector cannot see that the goroutine's exit came first
				abandon(&e.value)
			}
		}
	}
}
