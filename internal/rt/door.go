package rt

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A door leads to storage per P. One comparison of the P's number with the gate
// covers "nothing allocated yet", "more Ps than storage" and "someone listens".
// It is the first field of Cell and Buffers, where assembly expects it.
type door struct {
	base  unsafe.Pointer // stored before gate, and only ever replaced by wider storage
	gate  atomic.Uint32  // Ps below it take the fast path
	width atomic.Uint32  // Ps that base has room for
	// Hook gets every update that does not take the fast path, and must apply it.
	Hook Hook
}

// maxGate is the length of the jump tables in assembly. Later Ps always take the slow path.
const maxGate = 1024

// A Hook handles the updates that the fast path declines.
type Hook interface {
	SlowInt(n int64)
	SlowFloat(x float64)
}

// Shut sends all updates to the hook. Calls to Shut and Open must not overlap.
func (d *door) Shut() { d.gate.Store(0) }

// Open lets the Ps that have storage bypass the hook.
func (d *door) Open() { d.gate.Store(min(d.width.Load(), maxGate)) }

// CanOpen reports whether Open would change anything.
func (d *door) CanOpen() bool {
	return (layoutOK || wordsAlias) && d.gate.Load() != min(d.width.Load(), maxGate)
}

// Reopen is Open for a hook that never calls Shut.
func (d *door) Reopen() {
	if d.CanOpen() {
		d.Open()
	}
}

func (d *door) widen(base unsafe.Pointer, width int) {
	atomic.StorePointer(&d.base, base)
	d.width.Store(uint32(width))
}

// widthFor returns a power of two that has room for P number p and all present Ps.
func widthFor(p int) int {
	if wordsAlias {
		p = 0
	}
	return 1 << bits.Len(uint(max(p, runtime.GOMAXPROCS(0)-1)))
}

// place returns where P number p belongs in storage of the given width, if it has room.
func place(p, width int) (index int, ok bool) {
	if wordsAlias {
		return p & (width - 1), true
	}
	return p, p < width
}

//nolint:unused // assembly jumps here
func slowAdd(c *Cell, n int64) {
	if c.Hook != nil {
		c.Hook.SlowInt(n)
	}
}

//nolint:unused // assembly jumps here
func slowAddFloat(c *Cell, x float64) {
	if c.Hook != nil {
		c.Hook.SlowFloat(x)
	}
}

//nolint:unused // assembly jumps here
func slowAppend(b *Buffers, x float64) {
	if b.Hook != nil {
		b.Hook.SlowFloat(x)
	}
}
