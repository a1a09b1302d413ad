//go:build linux && (amd64 || arm64) && !go1.28 && !purego && !race && !sdeoff

package rt

import (
	"runtime"
	"slices"
	"testing"
	"unsafe"
)

//go:noinline
func descend(depth int, innermost func()) {
	if depth == 0 {
		innermost()
	} else {
		descend(depth-1, innermost)
	}
}

func TestWalkAgreesWithTheRuntime(t *testing.T) {
	descend(20, func() {
		depth := AddToPath(new(PathCache), nil, nil, 0, 0)
		descend(5000, func() {}) // moves the stack
		want := make([]uintptr, 100)
		want = want[:runtime.Callers(2, want)]
		for _, room := range []int{1, 5, 100} {
			frames, ok := Walk(depth, make([]Frame, room))
			// The runtime leaves out the wrapper of the go statement, near the root.
			n := min(room, 22)
			if !ok || len(frames) < n || len(frames) > min(room, len(want)+1) ||
				!slices.EqualFunc(frames[:n], want[:n], func(f Frame, pc uintptr) bool { return f.PC == pc }) {
				t.Errorf("with room for %d: got %x, %v, want %x", room, frames, ok, want)
			}
		}
	})
}

func TestCacheTellsPathsAndKeysApart(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var cache PathCache
	sums, keys, misses := new([4]PathSum), new([2]int), 0
	for i := range 400 {
		key, sum := unsafe.Pointer(&keys[i%2]), &sums[i%4]
		update := func() {
			if depth := AddToPath(&cache, key, nil, int64(i%4), 0.5); depth != 0 {
				misses++
				frames, _ := Walk(depth, make([]Frame, 100))
				sum.Add(Amount{int64(i % 4), 0.5})
				cache.Remember(depth, key, nil, frames, sum)
			}
		}
		if i%4 < 2 {
			descend(9, update)
		} else {
			descend(4+5, update) // the same depth from another line
		}
	}
	cache.Read(func(held map[*PathSum]Amount) {
		for i := range sums {
			if got := sums[i].Load().Plus(held[&sums[i]]); got != (Amount{100 * int64(i), 50}) || misses != len(sums) {
				t.Errorf("sum %d is %v after %d misses", i, got, misses)
			}
		}
	})
}
