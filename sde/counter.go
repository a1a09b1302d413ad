package sde

import (
	"unsafe"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// The handles below convert themselves to their first field rather than take
// its address, which leaves the check for nil to the one call that they make.

// A Counter is a whole number that only goes up.
type Counter struct{ impl registry.Counter }

// Counter declares a counter.
func (lib *Library) Counter(name string, options ...Option) *Counter {
	if lib.absent() {
		return nil
	}
	c := new(Counter)
	lib.events.Declare(eventSettings(name, registry.FormCounter, 0, options).Declaration, c.impl.Init())
	return c
}

// Inc adds one.
func (c *Counter) Inc() {
	if rt.Enabled {
		rt.Add((*rt.Cell)(unsafe.Pointer(c)), 1)
	}
}

// Add adds n. A negative amount is ignored and counted as misuse.
func (c *Counter) Add(n int64) {
	if rt.Enabled {
		rt.Add((*rt.Cell)(unsafe.Pointer(c)), n)
	}
}

// Value returns what was added through this handle.
func (c *Counter) Value() int64 {
	if !rt.Enabled || c == nil {
		return 0
	}
	return c.impl.Sum()
}

// A FloatCounter is a number that only goes up, such as a total of seconds.
type FloatCounter struct{ impl registry.FloatCounter }

// FloatCounter declares a counter of fractional amounts.
func (lib *Library) FloatCounter(name string, options ...Option) *FloatCounter {
	if lib.absent() {
		return nil
	}
	c := new(FloatCounter)
	lib.events.Declare(eventSettings(name, registry.FormFloatCounter, 0, options).Declaration, c.impl.Init())
	return c
}

// Add adds x. An amount that is negative, NaN or infinite is ignored and counted as misuse.
func (c *FloatCounter) Add(x float64) {
	if rt.Enabled {
		rt.AddFloat((*rt.Cell)(unsafe.Pointer(c)), x)
	}
}

// Value returns what was added through this handle.
func (c *FloatCounter) Value() float64 {
	if !rt.Enabled || c == nil {
		return 0
	}
	return c.impl.SumFloat()
}
