package perf

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// contextSwitches returns the count of one of our threads, or of the whole
// process if tid is 0. Unlike the perf event, it needs no privilege.
func contextSwitches(tid int) (uint64, error) {
	who := unix.RUSAGE_SELF
	if tid != 0 {
		if tid != unix.Gettid() {
			return switchesOfOtherThread(tid)
		}
		who = unix.RUSAGE_THREAD
	}
	var usage unix.Rusage
	err := unix.Getrusage(who, &usage)
	return uint64(usage.Nvcsw) + uint64(usage.Nivcsw), os.NewSyscallError("getrusage", err)
}

func switchesOfOtherThread(tid int) (uint64, error) {
	status := procText(fmt.Sprintf("self/task/%d/status", tid))
	var sum uint64
	for _, name := range []string{"voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"} {
		n, err := strconv.ParseUint(statusField(status, name), 10, 64)
		if err != nil {
			return 0, fmt.Errorf("perf: /proc has no %s for thread %d", name, tid)
		}
		sum += n
	}
	return sum, nil
}
