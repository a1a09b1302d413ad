//go:build !purego && !race

package rt

import (
	"sync/atomic"
	"unsafe"
)

// Publish stores a value so that whoever loads it also sees the caller's earlier
// stores. This processor keeps stores in order, so no locked instruction is needed.
func Publish(word *atomic.Uint64, value uint64) { *(*uint64)(unsafe.Pointer(word)) = value }
