package tracer

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/rt"
)

// own lists the goroutines on which tracers call users' code: writers, and the
// callbacks of counters. No tracer records them, or a writer's regions would wait
// for a writer and give it work for ever. Stop waits for them, so it refuses them.
var own struct {
	sync.Mutex
	ids atomic.Pointer[[]uint64] // replaced at each change
}

// joinOwn lists the calling goroutine, which has recorded nothing yet.
func joinOwn() (leave func()) {
	id := rt.GoroutineID()
	changeOwn(func(ids []uint64) []uint64 { return append(ids, id) })
	return func() {
		changeOwn(func(ids []uint64) []uint64 {
			return slices.DeleteFunc(ids, func(other uint64) bool { return other == id })
		})
	}
}

func changeOwn(change func([]uint64) []uint64) {
	own.Lock()
	defer own.Unlock()
	own.ids.Store(new(change(slices.Clone(ownIDs()))))
}

func ownIDs() []uint64 {
	if ids := own.ids.Load(); ids != nil {
		return *ids
	}
	return nil
}

func isOwn(goroutine uint64) bool { return slices.Contains(ownIDs(), goroutine) }
