//go:build !linux

package stacks

import "time"

var origin = time.Now()

// Now reads a monotonic clock that began with the program.
func Now() int64 { return int64(time.Since(origin)) }

// Thread returns 0, for unknown.
func Thread() int { return 0 }
