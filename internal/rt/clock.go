package rt

import (
	"runtime"
	"sync"
	"time"
)

var clock struct {
	once      sync.Once
	useCycles bool
	origin    time.Time
	first     instant
}

// An instant is one moment on both clocks.
type instant struct {
	ticks int64
	since time.Duration
}

// StartClock chooses the clock. It must have returned before Ticks is called.
func StartClock() {
	clock.once.Do(func() {
		clock.useCycles = cyclesAreSteady()
		allowAssemblyStamps(clock.useCycles)
		clock.origin = time.Now()
		clock.first = readBoth()
	})
}

// Ticks reads the cheapest clock that is steady on this machine.
func Ticks() int64 {
	if clock.useCycles {
		return cycles()
	}
	return int64(time.Since(clock.origin))
}

// SecondsPerTick measures the clock against the monotonic one, over the time since StartClock.
func SecondsPerTick() float64 {
	if !clock.useCycles {
		return 1e-9
	}
	// Reading both clocks is uncertain by some 50 ns, which this makes negligible.
	const shortestSpan = time.Millisecond
	now := readBoth()
	for now.since-clock.first.since < shortestSpan {
		runtime.Gosched()
		now = readBoth()
	}
	return (now.since - clock.first.since).Seconds() / float64(now.ticks-clock.first.ticks)
}

// readBoth takes the tightest of several tries, since any one may be interrupted.
func readBoth() (best instant) {
	tightest := int64(1<<63 - 1)
	for range 5 {
		before, since, after := Ticks(), time.Duration(nanotime()), Ticks()
		if after-before < tightest {
			tightest, best = after-before, instant{before + (after-before)/2, since}
		}
	}
	return best
}

// Now returns the present in ticks, and on the monotonic clock.
func Now() (ticks int64, monotonic time.Duration) {
	now := readBoth()
	return now.ticks, now.since
}
