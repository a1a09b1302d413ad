// Package labelmap finds a handle by its label values, with no lock and no allocation.
package labelmap

import (
	"encoding/binary"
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
	textSeed = rand.Uint64() | 1
	wordSeed = rand.Uint64()
)

func load32(p unsafe.Pointer) uint64 { return uint64(binary.LittleEndian.Uint32((*[4]byte)(p)[:])) }

// Find returns the handle for the values, or nil.
func (m *Map) Find(values []string) unsafe.Pointer {
	handle, _ := m.find(values)
	return handle
}

// find also returns the key. It is one function because
// calls would cost as much as its work.
func (m *Map) find(values []string) (unsafe.Pointer, key) {
	k := key{hash: wordSeed}
	for _, s := range values {
		k.third, k.second = k.second, k.last
		// A value of up to 7 bytes is packed with its length, by loads that overlap.
		switch n, p := len(s), unsafe.Pointer(unsafe.StringData(s)); {
		case n == 0:
			k.last = 0
		case n < 4:
			k.last = uint64(s[0]) | uint64(s[n>>1])<<8 | uint64(s[n-1])<<16 | uint64(n)<<56
		case n < 8:
			k.last = load32(p) | load32(unsafe.Add(p, n-4))>>8<<32 | uint64(n)<<56
		default:
			k.last = uint64(n)
			for i := 0; i < n-8; i += 8 {
				k.last = mix(k.last^load64(unsafe.Add(p, i)), textSeed)
			}
			k.last = mix(k.last^load64(unsafe.Add(p, n-8)), textSeed) | longValue
		}
		k.hash = mix(k.hash^k.last, 0x9E3779B97F4A7C15)
	}
	slots := m.slots.Load()
	for i := k.hash; slots != nil; i++ {
		e := (*slots)[i&uint64(len(*slots)-1)].Load()
		if e == nil {
			break
		}
		if e.last == k.last && e.second == k.second && e.third == k.third && len(e.values) == len(values) {
			if len(values) <= 3 && (k.last|k.second|k.third)&longValue == 0 {
				return e.handle, k
			}
			if slices.Equal(e.values, values) {
				return e.handle, k
			}
		}
	}
	return nil, k
}

func load64(p unsafe.Pointer) uint64 { return binary.LittleEndian.Uint64((*[8]byte)(p)[:]) }

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// Insert adds a handle for values that have none.
func (m *Map) Insert(values []string, handle unsafe.Pointer) {
	e := &entry{handle: handle, values: values}
	_, e.key = m.find(values)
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
