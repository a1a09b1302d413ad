// Package labelmap finds a handle by its label values, with no lock and no allocation.
package labelmap

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"
)

// A Map only grows. Find may be concurrent with anything; calls to Insert must not overlap.
type Map struct {
	slots atomic.Pointer[[]atomic.Pointer[entry]] // open addressing, at most a quarter full
	count int
}

type entry struct {
	key
	handle unsafe.Pointer
	values []string
}

// A key has the last values as words. It tells up to three short values from
// all others, which spares comparing their text.
type key struct {
	hash, last, second, third uint64
}

const longValue = 1 << 63 // in the word of a value that does not fit in it

// Seeds keep values from outside, such as URLs, from being chosen to collide.
var (
	textSeed = maphash.MakeSeed()
	wordSeed = rand.Uint64()
)

// word packs a value of up to 7 bytes with its length.
func word(s string) uint64 {
	n, p := len(s), unsafe.Pointer(unsafe.StringData(s))
	switch {
	case n >= 4:
		head, tail := (*[4]byte)(p), (*[4]byte)(unsafe.Add(p, n-4))
		return uint64(load32(head)) | uint64(load32(tail))>>8<<32 | uint64(n)<<56
	case n > 0:
		return uint64(*(*byte)(p)) | uint64(*(*byte)(unsafe.Add(p, n>>1)))<<8 | uint64(*(*byte)(unsafe.Add(p, n-1)))<<16 | uint64(n)<<56
	}
	return 0
}

func load32(b *[4]byte) uint32 {
	return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
}

func keyOf(values []string) (hash, last, second, third uint64) {
	hash = wordSeed
	for _, s := range values {
		third, second = second, last
		if len(s) < 8 {
			last = word(s)
		} else {
			last = maphash.String(textSeed, s) | longValue
		}
		hi, lo := bits.Mul64(hash^last, 0x9E3779B97F4A7C15)
		hash = hi ^ lo
	}
	return hash, last, second, third
}

// Find returns the handle for the values, or nil.
func (m *Map) Find(values []string) unsafe.Pointer {
	hash, last, second, third := keyOf(values)
	slots := m.slots.Load()
	if slots == nil {
		return nil
	}
	for i := hash; ; i++ {
		e := (*slots)[i&uint64(len(*slots)-1)].Load()
		if e == nil {
			return nil
		}
		if e.hash == hash && e.last == last && e.second == second && e.third == third && len(e.values) == len(values) &&
			(len(values) <= 3 && (last|second|third)&longValue == 0 || slices.Equal(e.values, values)) {
			return e.handle
		}
	}
}

// Insert adds a handle for values that have none.
func (m *Map) Insert(values []string, handle unsafe.Pointer) {
	e := &entry{handle: handle, values: values}
	e.hash, e.last, e.second, e.third = keyOf(values)
	m.count++
	var slots []atomic.Pointer[entry]
	if old := m.slots.Load(); old != nil {
		slots = *old
	}
	if 4*m.count <= len(slots) {
		place(slots, e)
		return
	}
	wider := make([]atomic.Pointer[entry], max(16, 2*len(slots)))
	for i := range slots {
		if kept := slots[i].Load(); kept != nil {
			place(wider, kept)
		}
	}
	place(wider, e)
	m.slots.Store(&wider)
}

func place(slots []atomic.Pointer[entry], e *entry) {
	for i := e.hash; !slots[i&uint64(len(slots)-1)].CompareAndSwap(nil, e); {
		i++
	}
}

// Clone copies values for keeping, so that they pin no larger string and the caller's need not escape.
func Clone(values []string) []string {
	kept := make([]string, len(values))
	for i, value := range values {
		kept[i] = strings.Clone(value)
	}
	return kept
}
