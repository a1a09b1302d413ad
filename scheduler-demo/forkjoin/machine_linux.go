package forkjoin

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// MachineTopology returns the CPUs that this process may use, with their
// caches. A scheduler that is given it pins each worker to its CPU, since Go
// would otherwise move the workers and no two would stay close. It works on
// Linux only.
func MachineTopology() (Topology, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return Topology{}, fmt.Errorf("forkjoin: listing the CPUs: %w", err)
	}
	var cpus []int
	for cpu := 0; len(cpus) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return readTopology(os.DirFS("/sys/devices/system/cpu"), cpus)
}

// pin keeps the calling goroutine on one CPU. If the kernel refuses, as when
// the CPU has gone offline, the goroutine runs anywhere: only locality suffers.
func pin(cpu int) (unpin func()) {
	runtime.LockOSThread()
	var before, only unix.CPUSet
	only.Set(cpu)
	if unix.SchedGetaffinity(0, &before) != nil || unix.SchedSetaffinity(0, &only) != nil {
		return runtime.UnlockOSThread
	}
	return func() {
		// A thread left locked ends with its goroutine, so no other inherits the pin.
		if unix.SchedSetaffinity(0, &before) == nil {
			runtime.UnlockOSThread()
		}
	}
}
