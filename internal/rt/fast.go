//go:build linux && (amd64 || arm64) && !go1.28 && !purego && !race

package rt

import (
	"runtime/debug"
	"unsafe"
)

// Offsets in the runtime's g, m and p on Linux. Assembly reads them from go_asm.h.
const (
	offsetGM   = 48
	offsetMP   = 208
	offsetPID  = 0
	offsetPM   = 48
	wordsAlias = false // no two running goroutines share a P's storage
)

// Fast reports whether the shortcuts are in use.
func Fast() bool { return layoutOK }

var layoutOK bool

func init() {
	if identityOK {
		layoutOK = checkLayout()
	}
}

// checkLayout compares what the offsets lead to with what the runtime says.
func checkLayout() (ok bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	g := getg()
	id := pin()
	defer unpin()
	m := *(*unsafe.Pointer)(unsafe.Add(g, offsetGM))
	p := *(*unsafe.Pointer)(unsafe.Add(m, offsetMP))
	return *(*unsafe.Pointer)(unsafe.Add(p, offsetPM)) == m && int(*(*int32)(unsafe.Add(p, offsetPID))) == id
}

// pin keeps the goroutine on its P until unpin, and returns the P's number.
//
//go:linkname pin runtime.procPin
func pin() int

//go:linkname unpin runtime.procUnpin
func unpin()

// The runtime never preempts assembly, so these three stay on one P without
// pinning. When they cannot finish they jump to the Go function named slow*.

// Add adds a count to c, which may be nil. Negative amounts go to c's hook.
func Add(c *Cell, n int64)

// AddFloat is Add for a cell of floats. Amounts that are negative or not finite go to the hook.
func AddFloat(c *Cell, x float64)

// Append puts x in the current P's buffer. b may be nil.
func Append(b *Buffers, x float64)

// Relax is called between attempts to take something that only pinned
// goroutines hold for long, and those are running.
func Relax() {}
