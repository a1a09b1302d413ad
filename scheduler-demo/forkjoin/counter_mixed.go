//go:build !sdeoff && !allpull && !allpush

package forkjoin

// Events are pulled, which is cheapest, unless it matters where and when each
// one happens. The tags allpull and allpush exist to compare the two kinds.
type (
	counter        = pullCounter
	sampledCounter = pushCounter
)
