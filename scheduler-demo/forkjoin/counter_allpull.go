//go:build !sdeoff && allpull

package forkjoin

type (
	counter        = pullCounter
	sampledCounter = pullCounter
)
