package rt

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Local gives each goroutine a T of its own. Its memory is bounded by the
// peak number of goroutines, even if they exit without calling Release.
type Local[T any] struct {
	// Abandon is given the value of a goroutine that has exited, and must
	// leave it fit for another.
	Abandon func(*T)

	byStruct structTable
	byID     idTable[T]
}

// Get returns this goroutine's value, or nil if it has none.
func (l *Local[T]) Get() *T {
	if !identityOK {
		return l.byID.get()
	}
	g, id := goroutine()
	if e := l.byStruct.find(g); e != nil && e.id == id {
		return (*T)(e.value)
	}
	return nil
}

// Acquire returns this goroutine's value, making one if needed. It is kept
// until Release or the goroutine's exit.
func (l *Local[T]) Acquire() *T {
	if !identityOK {
		return l.byID.acquire(l.Abandon)
	}
	g, id := goroutine()
	e := l.byStruct.find(g)
	if e == nil {
		e = &structEntry{g: g, id: id, value: unsafe.Pointer(new(T))}
		l.byStruct.insert(e)
	} else if e.id != id {
		e.id = id
		l.Abandon((*T)(e.value))
	}
	return (*T)(e.value)
}

// Release says that this goroutine's value holds nothing worth keeping. It may be dropped.
func (l *Local[T]) Release(value *T) {
	if !identityOK {
		l.byID.release(value)
	}
}

// A structTable finds entries by the runtime's goroutine struct. Those are
// reused and never freed, so entries are too, and the id tells whose one is.
type structTable struct {
	slots     atomic.Pointer[[]atomic.Pointer[structEntry]] // open addressing, at most half full
	inserting sync.Mutex
	count     int
}

type structEntry struct {
	g     uintptr
	id    uint64
	value unsafe.Pointer
}

func hashStruct(g uintptr) int { return int(uint64(g) * 0x9E3779B97F4A7C15 >> 33) }

func (t *structTable) find(g uintptr) *structEntry {
	slots := t.slots.Load()
	if slots == nil {
		return nil
	}
	for i := hashStruct(g); ; i++ {
		if e := (*slots)[i&(len(*slots)-1)].Load(); e == nil || e.g == g {
			return e
		}
	}
}

func (t *structTable) insert(e *structEntry) {
	t.inserting.Lock()
	defer t.inserting.Unlock()
	t.count++
	old := t.slots.Load()
	if old != nil && 2*t.count <= len(*old) {
		placeEntry(*old, e)
		return
	}
	slots := make([]atomic.Pointer[structEntry], 256)
	if old != nil {
		slots = make([]atomic.Pointer[structEntry], 2*len(*old))
		for i := range *old {
			if kept := (*old)[i].Load(); kept != nil {
				placeEntry(slots, kept)
			}
		}
	}
	placeEntry(slots, e)
	t.slots.Store(&slots)
}

func placeEntry(slots []atomic.Pointer[structEntry], e *structEntry) {
	for i := hashStruct(e.g); !slots[i&(len(slots)-1)].CompareAndSwap(nil, e); {
		i++
	}
}
