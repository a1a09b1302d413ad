//go:build linux && amd64 && !go1.28 && !purego && !race

package rt

import (
	"os"
	_ "unsafe" // for linkname
)

// nanotime is the monotonic clock, which unlike package time's is real in a testing/synctest bubble.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

func cycles() int64

// cyclesAreSteady trusts the cycle counter only where the kernel does.
func cyclesAreSteady() bool {
	source, err := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	return err == nil && string(source) == "tsc\n"
}
