package stacks

import "golang.org/x/sys/unix"

// Now reads the clock of [Sample.Time].
func Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every kernel has this clock
	return now.Nano()
}

// Thread returns the calling thread's id.
func Thread() int { return unix.Gettid() }
