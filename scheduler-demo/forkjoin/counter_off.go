//go:build sdeoff

package forkjoin

import "github.com/sdekit/sdekit/sde"

// Instrumented reports whether the scheduler's events are compiled in.
const Instrumented = false

// The tag empties sde, but the increments of pull variables are ours to remove.
type (
	counter        struct{}
	sampledCounter = counter
)

func (*counter) inc() {}

func (*counter) declare(*sde.Library, string, string) {}
