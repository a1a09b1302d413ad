package collect

import (
	"maps"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/internal/registry"
)

func TestSetAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, 7).Draw(t, "limit")
		set, model, complete := NewSet[int](limit), map[int]int64{}, true
		key := rapid.IntRange(0, 5)
		insert := func(t *rapid.T) {
			k := key.Draw(t, "key")
			if set.Change(k, 1); model[k] == 0 && len(model) == limit {
				complete = false
			} else {
				model[k]++
			}
		}
		remove := func(t *rapid.T) {
			k := key.Draw(t, "key")
			set.Change(k, -1)
			if model[k]--; model[k] <= 0 {
				delete(model, k)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"insert": insert,
			"remove": remove,
			"change during a copy": func(t *rapid.T) {
				set.freeze()
				before := maps.Clone(model)
				for range 6 {
					rapid.SampledFrom([]func(*rapid.T){insert, remove}).Draw(t, "change")(t)
				}
				if !maps.Equal(set.counts, before) {
					t.Fatalf("%v changed to %v under its reader", before, set.counts)
				}
				set.thaw()
			},
			"": func(t *rapid.T) {
				var total int64
				for _, count := range model {
					total += count
				}
				all := []registry.Collection{set}
				keys, sum := set.Statistic(all, registry.Statistic{}), set.Statistic(all, registry.Statistic{Kind: registry.StatSum})
				if got, whole := set.Counts(); !maps.Equal(got, model) || whole != complete || keys.Int != int64(len(model)) || sum.Int != total {
					t.Fatalf("got %v, complete %v, %d keys, sum %d; want %v, %v", got, whole, keys.Int, sum.Int, model, complete)
				}
			},
		})
	})
}

func TestSetIsCopiedWhileItChanges(t *testing.T) {
	set := NewSet[int](1000)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range 5000 {
				set.Change(i%500, 1)
				if i%100 == 0 {
					set.Counts()
				}
			}
		})
	}
	wg.Wait()
	counts, _ := set.Counts()
	for key := range 500 {
		if counts[key] != 40 {
			t.Fatalf("key %d has %d", key, counts[key])
		}
	}
}
