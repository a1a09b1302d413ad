package rt

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// SharedPs is true where [Pin] does not pin, so that a P's storage needs a lock.
const SharedPs = wordsAlias

// Pin keeps the goroutine on its P until Unpin, and returns the P's number. The
// goroutine must not block meanwhile.
func Pin() int { return pin() }

// Unpin undoes Pin.
func Unpin() { unpin() }

// A PerP gives each P a T, made when the P first needs it.
type PerP[T any] struct {
	table   atomic.Pointer[[]*T] // replaced, never changed
	growing sync.Mutex
}

// TapesOf returns the tapes of values that each begin with one.
func TapesOf[T any](s *PerP[T]) *Tapes { return (*Tapes)(unsafe.Pointer(&s.table)) }

// All returns the values so far. Some are nil.
func (s *PerP[T]) All() []*T {
	if table := s.table.Load(); table != nil {
		return *table
	}
	return nil
}

// Pin pins the goroutine and returns its P's value.
func (s *PerP[T]) Pin() *T {
	for {
		p := pin()
		if table := s.All(); table != nil {
			if index, ok := place(p, len(table)); ok && table[index] != nil {
				return table[index]
			}
		}
		unpin()
		s.provide(p)
	}
}

func (s *PerP[T]) provide(p int) {
	s.growing.Lock()
	defer s.growing.Unlock()
	table := make([]*T, max(widthFor(p), len(s.All())))
	copy(table, s.All())
	if index, _ := place(p, len(table)); table[index] == nil {
		table[index] = new(T)
	}
	s.table.Store(&table)
}
