package forkjoin

import (
	"sync"
	"sync/atomic"
)

// parking is where idle workers sleep.
//
// No wake-up is lost: a worker counts itself as a sleeper and then looks for
// tasks, while a producer queues its tasks and then looks for sleepers, so at
// least one sees the other.
type parking struct {
	sleepers atomic.Int32 // not yet signalled; written under mu
	mu       sync.Mutex
	wakeUp   sync.Cond
	closed   bool
}

func (p *parking) init() { p.wakeUp.L = &p.mu }

// park sleeps until woken, unless there are tasks. It returns false after close.
func (p *parking) park(hasTasks func() bool) (open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sleepers.Add(1)
	if p.closed || hasTasks() {
		p.sleepers.Add(-1)
	} else {
		p.wakeUp.Wait()
	}
	return !p.closed
}

// wake wakes up to n workers.
func (p *parking) wake(n int) {
	if p.sleepers.Load() == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for range min(n, int(p.sleepers.Load())) {
		p.sleepers.Add(-1)
		p.wakeUp.Signal()
	}
}

func (p *parking) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.sleepers.Store(0)
	p.wakeUp.Broadcast()
}
