//go:build !sdeoff

package forkjoin

import "github.com/sdekit/sdekit/sde"

// Instrumented reports whether the scheduler's events are compiled in.
const Instrumented = true

// A counter is a pull event: a plain variable that readers load when they like.
type counter struct{ n uint64 }

func (c *counter) inc() { c.n++ }

func (c *counter) declare(lib *sde.Library, name, help string) {
	sde.Var(lib, name, &c.n, sde.Cumulative, sde.Help(help))
}
