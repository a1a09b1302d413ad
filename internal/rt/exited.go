package rt

import "unsafe"

// A Goroutine lets other goroutines find out whether one has exited.
type Goroutine struct {
	ID uint64
	g  unsafe.Pointer // nil if only a traceback can tell
}

// Self returns the calling goroutine.
func Self() Goroutine { return Goroutine{GoroutineID(), ownStruct()} }

// Exited is quick, but false in builds without the runtime's struct.
func (g Goroutine) Exited() bool { return g.g != nil && structExited(g.g, g.ID) }

// Departures returns an Exited that works in every build, for goroutines that
// began before the call. Without the runtime's struct it stops the world.
func Departures() (exited func(Goroutine) bool) {
	if ownStruct() != nil {
		return Goroutine.Exited
	}
	live := liveGoroutines()
	return func(g Goroutine) bool { return !live[g.ID] }
}
