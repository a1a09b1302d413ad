//go:build linux && (amd64 || arm64) && !go1.28 && !purego && !race

package rt

import (
	"runtime"
	"unsafe"
)

const offsetGStackTop = 8

var walkOK bool

// It runs after the init of fast.go.
func init() { walkOK = layoutOK && checkWalk() }

// checkWalk compares a walk with what the runtime says.
//
//go:noinline
func checkWalk() bool {
	var want [2]uintptr
	var got [32]Frame
	// A wrong top of the stack would not bound the walk, so look before walking.
	top, here := *(*uintptr)(unsafe.Add(getg(), offsetGStackTop)), uintptr(unsafe.Pointer(&got))
	if top-here > 1<<20 || runtime.Callers(2, want[:]) != len(want) {
		return false
	}
	n, whole := walk(AddToPath(new(PathCache), nil, nil, 0, 0), &got[0], len(got))
	return whole && n > len(want) && got[0].PC == want[0]
}

// AddToPath adds n and x to the sum that c remembers for the keys and the
// caller's call path, and returns 0. If c knows none, it returns the caller's
// depth for [Walk].
//
//go:noescape
func AddToPath(c *PathCache, key1, key2 unsafe.Pointer, n int64, x float64) (miss Depth)

// Walk follows frame pointers from a frame that is still live, and returns as
// many frames as fit in room. It fails where the chain leaves the goroutine's
// stack, as it does under a callback from C; [runtime.Callers] serves then.
func Walk(from Depth, room []Frame) (frames []Frame, ok bool) {
	if !walkOK {
		return nil, false
	}
	n, ok := walk(from, &room[0], len(room))
	return room[:n], ok
}

//go:noescape
func walk(from Depth, room *Frame, length int) (n int, ok bool)
