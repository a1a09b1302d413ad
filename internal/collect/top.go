package collect

import (
	"cmp"
	"slices"

	"github.com/sdekit/sdekit/internal/registry"
)

// An Entry is a key of a set of any type, with its count.
type Entry struct {
	Key   any
	Count int64
}

// Top returns the n most frequent keys over sets of one type, and nil for other collections.
func Top(all []registry.Collection, n int) []Entry {
	type ranker interface {
		top(all []registry.Collection, n int) []Entry
	}
	if len(all) > 0 && n > 0 {
		if set, ok := all[0].(ranker); ok {
			return set.top(all, n)
		}
	}
	return nil
}

func (s *Set[K]) top(all []registry.Collection, n int) []Entry {
	if len(all) > 1 {
		merged, _ := MergeCounts[K](all)
		return mostFrequent(merged, n)
	}
	s.copying.Lock()
	defer s.copying.Unlock()
	s.freeze()
	defer s.thaw()
	return mostFrequent(s.counts, n)
}

// mostFrequent holds 2n entries at most, however large the set.
func mostFrequent[K comparable](counts map[K]int64, n int) (best []Entry) {
	trim := func() {
		slices.SortFunc(best, func(a, b Entry) int { return cmp.Compare(b.Count, a.Count) })
		best = best[:min(n, len(best))]
	}
	var toBeat int64
	for key, count := range counts {
		if count <= toBeat {
			continue
		}
		if best = append(best, Entry{key, count}); len(best)/2 >= n {
			trim()
			toBeat = best[n-1].Count
		}
	}
	trim()
	return best
}
