//go:build !linux

package forkjoin

import (
	"errors"
	"fmt"
	"runtime"
)

// MachineTopology returns the CPUs that this process may use, with their
// caches. It works on Linux only.
func MachineTopology() (Topology, error) {
	return Topology{}, fmt.Errorf("forkjoin: reading the caches on %s: %w", runtime.GOOS, errors.ErrUnsupported)
}

// pin is never reached here, since only MachineTopology names real CPUs.
func pin(int) (unpin func()) { return func() {} }
