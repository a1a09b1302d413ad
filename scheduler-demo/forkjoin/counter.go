//go:build !sdeoff

package forkjoin

import "github.com/sdekit/sdekit/sde"

// Instrumented reports whether the scheduler's events are compiled in.
const Instrumented = true

// A pullCounter is a plain variable that readers load when they like.
type pullCounter struct{ n uint64 }

func (c *pullCounter) inc() { c.n++ }

func (c *pullCounter) declare(lib *sde.Library, name, help string) {
	sde.Var(lib, name, &c.n, sde.Cumulative, sde.Help(help))
}

// A pushCounter tells listeners of each increment, so it can be sampled exactly.
type pushCounter struct{ handle *sde.Counter }

func (c *pushCounter) inc() { c.handle.Inc() }

func (c *pushCounter) declare(lib *sde.Library, name, help string) {
	c.handle = lib.Counter(name, sde.Help(help))
}
