//go:build !(linux && (amd64 || arm64) && !go1.28 && !purego && !race)

package rt

import "unsafe"

// AddToPath always misses.
func AddToPath(*PathCache, unsafe.Pointer, unsafe.Pointer, int64, float64) (miss Depth) { return 1 }

// Walk always fails, which leaves the work to [runtime.Callers].
func Walk(Depth, []Frame) (frames []Frame, ok bool) { return nil, false }
