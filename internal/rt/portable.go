//go:build !(linux && (amd64 || arm64) && !go1.28 && !purego && !race)

package rt

import (
	"math"
	"runtime"
	"unsafe"
)

const (
	layoutOK   = false
	wordsAlias = true // goroutines share storage, so every update is atomic
)

// Fast reports whether the shortcuts are in use.
func Fast() bool { return false }

// pin stands in for the P's number with a hash of the stack's address, which
// tends to differ between goroutines and to stay the same within one.
func pin() int {
	var local byte
	return int(uint32(uintptr(unsafe.Pointer(&local))>>11) * 0x9E3779B1 >> 16)
}

func unpin() {}

// Add adds a count to c, which may be nil. Negative amounts go to c's hook.
func Add(c *Cell, n int64) {
	switch {
	case c == nil:
	case n < 0 || c.gate.Load() == 0:
		slowAdd(c, n)
	default:
		c.Add(n)
	}
}

// AddFloat is Add for a cell of floats. Amounts that are negative or not finite go to the hook.
func AddFloat(c *Cell, x float64) {
	switch {
	case c == nil:
	case math.Float64bits(x) >= infinityBits || c.gate.Load() == 0:
		slowAddFloat(c, x)
	default:
		c.AddFloat(x)
	}
}

// Append puts x in one of b's buffers. b may be nil.
func Append(b *Buffers, x float64) {
	if b != nil && (b.gate.Load() == 0 || !b.pinBuffer().tryAppend(x)) {
		slowAppend(b, x)
	}
}

// Relax is called between attempts to take something whose holder may have been preempted.
func Relax() { runtime.Gosched() }
