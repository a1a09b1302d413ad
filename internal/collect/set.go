package collect

import (
	"maps"
	"sync"

	"github.com/sdekit/sdekit/internal/registry"
)

// A Set counts how often each key is in it, for a limited number of keys.
type Set[K comparable] struct {
	Source *registry.Source
	limit  int

	mu     sync.Mutex
	counts map[K]int64
	// While a reader copies counts, new counts go here so that nobody waits for it.
	changes map[K]int64
	keys    int
	total   int64
	dropped bool

	copying sync.Mutex
}

// NewSet returns an empty set.
func NewSet[K comparable](limit int) *Set[K] {
	s := &Set[K]{limit: limit, counts: map[K]int64{}}
	s.Source = registry.NewSource(s)
	return s
}

// Change adds 1 or -1 to the key's count.
func (s *Set[K]) Change(key K, delta int64) {
	if !equalsItself(key) {
		s.Source.Misuse(registry.BadKey)
		return
	}
	s.mu.Lock()
	if delta > 0 && s.changes == nil && s.keys < s.limit {
		s.counts[key]++
		s.keys = len(s.counts)
		s.total++
		s.mu.Unlock()
		return
	}
	fits := s.change(key, delta)
	s.mu.Unlock()
	if !fits {
		s.Source.Misuse(registry.OverLimit)
	}
}

// equalsItself is false for keys that a map could never find again, such as
// NaN, or that would make it panic, such as an interface holding a slice.
func equalsItself[K comparable](key K) (equal bool) {
	defer func() {
		if !equal {
			_ = recover()
		}
	}()
	same := key
	return same == key
}

func (s *Set[K]) change(key K, delta int64) (fits bool) {
	old, changed := s.changes[key]
	if !changed {
		old = s.counts[key]
	}
	switch {
	case old+delta < 0:
		return true
	case old == 0 && s.keys == s.limit:
		s.dropped = true
		return false
	case old == 0 || old+delta == 0:
		s.keys += int(delta)
	}
	s.total += delta
	if s.changes != nil {
		s.changes[key] = old + delta
	} else {
		s.store(key, old+delta)
	}
	return true
}

func (s *Set[K]) store(key K, count int64) {
	if count == 0 {
		delete(s.counts, key)
	} else {
		s.counts[key] = count
	}
}

// Counts returns a copy of the entries, and whether no key was ever dropped.
func (s *Set[K]) Counts() (counts map[K]int64, complete bool) {
	s.copying.Lock()
	defer s.copying.Unlock()
	complete = s.freeze()
	defer s.thaw()
	return maps.Clone(s.counts), complete
}

// freeze keeps counts as they are until thaw.
func (s *Set[K]) freeze() (complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = map[K]int64{}
	return !s.dropped
}

func (s *Set[K]) thaw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, count := range s.changes {
		s.store(key, count)
	}
	s.changes = nil
}

// MergeCounts adds up the entries of collections that are all a *Set[K].
func MergeCounts[K comparable](all []registry.Collection) (merged map[K]int64, complete bool) {
	merged, complete = map[K]int64{}, true
	for _, c := range all {
		counts, whole := c.(*Set[K]).Counts()
		complete = complete && whole
		if len(counts) > len(merged) {
			merged, counts = counts, merged
		}
		for key, count := range counts {
			merged[key] += count
		}
	}
	return merged, complete
}

// Statistic implements [registry.Collection].
func (s *Set[K]) Statistic(all []registry.Collection, stat registry.Statistic) (result registry.Result) {
	if stat.Kind != registry.StatSum && len(all) > 1 {
		merged, complete := MergeCounts[K](all)
		return registry.Result{Number: registry.Number{Int: int64(len(merged))}, Incomplete: !complete}
	}
	for _, c := range all {
		set := c.(*Set[K])
		set.mu.Lock()
		if stat.Kind == registry.StatSum {
			result.Int += set.total
		} else {
			result.Int = int64(set.keys)
		}
		result.Incomplete = result.Incomplete || set.dropped
		set.mu.Unlock()
	}
	return result
}
