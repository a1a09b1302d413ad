package main

import "syscall"

// peakBytes is for rows of memory, which run in a small process: Linux never reports less than the parent's peak.
func (u usage) peakBytes() float64 {
	return float64(u.state.SysUsage().(*syscall.Rusage).Maxrss) * 1024
}
