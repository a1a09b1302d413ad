//go:build !sdeoff && allpush

package forkjoin

type (
	counter        = pushCounter
	sampledCounter = pushCounter
)
