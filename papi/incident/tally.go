package incident

import (
	"cmp"
	"slices"
)

// A tally keeps a value for each of the heaviest keys of a stream. When it is
// full a new key takes over the lightest one's rank, as in the Space-Saving
// algorithm, so a key with over 1/limit of the weight is kept however late it comes.
type tally[K comparable, V any] struct {
	byKey   map[K]*ranked[K, V]
	entries []*ranked[K, V]
}

type ranked[K comparable, V any] struct {
	key   K
	rank  int64
	value V
}

// add returns the key's value, which is zero if the key is new.
func (t *tally[K, V]) add(key K, weight int64, limit int) *V {
	e := t.byKey[key]
	if e == nil {
		if t.byKey == nil {
			t.byKey = map[K]*ranked[K, V]{}
		}
		if len(t.entries) < limit {
			e = new(ranked[K, V])
			t.entries = append(t.entries, e)
		} else {
			e = slices.MinFunc(t.entries, func(a, b *ranked[K, V]) int { return cmp.Compare(a.rank, b.rank) })
			delete(t.byKey, e.key)
		}
		*e = ranked[K, V]{key: key, rank: e.rank}
		t.byKey[key] = e
	}
	e.rank += weight
	return &e.value
}

func (t *tally[K, V]) values() []V {
	values := make([]V, len(t.entries))
	for i, e := range t.entries {
		values[i] = e.value
	}
	return values
}
