package sde

import (
	"cmp"
	"reflect"

	"github.com/sdekit/sdekit/internal/collect"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

const defaultSetKeys = 1 << 20

// A CountingSet counts how often each key is in it.
//
// It holds 1,048,576 keys, or its [Limit]. Further keys are dropped and counted
// as misuse, and readings are then marked incomplete.
type CountingSet[K comparable] struct{ impl *collect.Set[K] }

// NewCountingSet declares a counting set.
func NewCountingSet[K comparable](lib *Library, name string, options ...Option) *CountingSet[K] {
	if lib.absent() {
		return nil
	}
	s := eventSettings(name, registry.FormCountingSet, limitOption, options)
	s.Element = reflect.TypeFor[K]()
	impl := collect.NewSet[K](cmp.Or(s.limit, defaultSetKeys))
	lib.events.Declare(s.Declaration, impl.Source)
	return &CountingSet[K]{impl}
}

// Insert adds one to the key's count. A key that does not equal itself, such as
// NaN, is ignored and counted as misuse.
func (s *CountingSet[K]) Insert(key K) {
	if rt.Enabled && s != nil && s.impl != nil {
		s.impl.Change(key, 1)
	}
}

// Remove takes one from the key's count, and drops the key at zero. An absent key is ignored.
func (s *CountingSet[K]) Remove(key K) {
	if rt.Enabled && s != nil && s.impl != nil {
		s.impl.Change(key, -1)
	}
}

// Counts returns a copy of this handle's entries.
func (s *CountingSet[K]) Counts() map[K]int64 {
	if !rt.Enabled || s == nil || s.impl == nil {
		return nil
	}
	counts, _ := s.impl.Counts()
	return counts
}
