// Split spends its CPU time three parts to one, on a thread that it starts.
package main

import (
	"runtime"
	"syscall"
	"time"
)

var result uint64

//go:noinline
func spin(steps int) (x uint64) {
	for range steps {
		x = x*6364136223846793005 + 1
	}
	return x
}

func compute(steps int) { result += spin(steps) }

//go:noinline
func three() { compute(6_000_000) }

//go:noinline
func one() { compute(2_000_000) }

func used() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	runtime.LockOSThread()
	done := make(chan bool)
	go func() {
		for used() < 400*time.Millisecond {
			three()
			one()
		}
		close(done)
	}()
	<-done
}
