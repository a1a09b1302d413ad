package perf

import (
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// A tally is the reading of a sampling event, or the sum of several.
type tally struct {
	Count
	lost uint64 // records
}

// readSampled reads an event of [decoder.attr]'s format. After an error all is 0.
func readSampled(fd int) tally {
	var reading [32]byte
	n, _ := unix.Read(fd, reading[:])
	f := fields(reading[:max(n, 0)])
	return tally{Count{f.word(), f.word(), f.word()}, f.word()}
}

// addThread adds a thread's events, one for each CPU. Each is enabled wherever
// the thread runs and running only on its own CPU, so their running times share
// out one enabled time. Ending in the reverse order of enabling nests the
// intervals, and the shortest is then one that all of them cover.
func (t *tally) addThread(events []int, read func(fd int) tally) {
	if len(events) == 0 {
		return
	}
	enabled, running := uint64(math.MaxUint64), uint64(0)
	for _, fd := range slices.Backward(events) {
		r := read(fd)
		t.Value, t.lost = t.Value+r.Value, t.lost+r.lost
		enabled, running = min(enabled, r.Enabled), running+r.Running
	}
	t.Enabled, t.Running = t.Enabled+max(enabled, running), t.Running+running
}

// uncounted returns the share of the time for which there was no counter.
func (t *tally) uncounted() float64 {
	if float64(t.Running) >= wholeCoverage*float64(t.Enabled) {
		return 0
	}
	return 1 - float64(t.Running)/float64(t.Enabled)
}
