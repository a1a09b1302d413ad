//go:build !amd64 || purego || race

package rt

import "sync/atomic"

// Publish stores a value so that whoever loads it also sees the caller's earlier stores.
func Publish(word *atomic.Uint64, value uint64) { word.Store(value) }
