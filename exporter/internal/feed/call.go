package feed

import (
	"context"
	"sync"
	"time"
)

// A caller runs a function that may reach a library's code, and so may panic or
// never return. One call runs at a time, and all who ask meanwhile share it.
type caller[T any] struct {
	mu      sync.Mutex
	running *call[T]
}

type call[T any] struct {
	began    time.Time
	done     chan struct{}
	result   T
	returned bool
}

func (c *caller[T]) start(f func() T) *call[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == nil {
		c.running = &call[T]{began: time.Now(), done: make(chan struct{})}
		go c.run(c.running, f)
	}
	return c.running
}

func (c *caller[T]) run(this *call[T], f func() T) {
	defer func() {
		_ = recover() // it shows as a series that has no value
		c.mu.Lock()
		defer c.mu.Unlock()
		c.running = nil
		close(this.done)
	}()
	this.result = f()
	this.returned = true
}

// wait does not wait for a call that has been stuck for long.
func (c *call[T]) wait(ctx context.Context) (result T, ok bool) {
	ctx, cancel := context.WithDeadline(ctx, c.began.Add(patience))
	defer cancel()
	select {
	case <-c.done:
	case <-ctx.Done():
	}
	select {
	case <-c.done:
		return c.result, c.returned
	default:
		return result, false
	}
}
