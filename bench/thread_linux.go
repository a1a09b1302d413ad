package main

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// pinToCPU keeps a goroutine on the nth of the process's CPUs, if it can, and
// its thread ends with it. Left to itself the kernel may run two busy threads on
// one CPU for seconds, and then they never contend.
func pinToCPU(nth int) {
	runtime.LockOSThread()
	var allowed, only unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || nth >= allowed.Count() {
		return
	}
	for cpu := 0; nth >= 0; cpu++ {
		if allowed.IsSet(cpu) {
			only.Zero()
			only.Set(cpu)
			nth--
		}
	}
	_ = unix.SchedSetaffinity(0, &only)
}

// rawGroupRead is the floor: the system call alone, unknown to Go's scheduler.
func rawGroupRead(t *trial) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	leader := openSoftwareEvent(t, unix.PERF_COUNT_SW_TASK_CLOCK, -1)
	openSoftwareEvent(t, unix.PERF_COUNT_SW_PAGE_FAULTS, leader)
	t.must(unix.IoctlSetInt(leader, unix.PERF_EVENT_IOC_ENABLE, 0))

	var group struct{ members, enabled, running, taskClock, pageFaults uint64 }
	t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			_, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(leader), uintptr(unsafe.Pointer(&group)), unsafe.Sizeof(group))
			if errno != 0 {
				t.must(errno)
			}
		}
	})
	t.expect(float64(group.members), 2)
	expectCPUTime(t, float64(group.taskClock))
}

func openSoftwareEvent(t *trial, config uint64, leader int) (fd int) {
	attr := unix.PerfEventAttr{
		Type:        unix.PERF_TYPE_SOFTWARE,
		Size:        uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Config:      config,
		Read_format: unix.PERF_FORMAT_GROUP | unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING,
		Bits:        unix.PerfBitExcludeKernel, // so that it needs no privilege
	}
	if leader < 0 {
		attr.Bits |= unix.PerfBitDisabled
	}
	fd, err := unix.PerfEventOpen(&attr, 0, -1, leader, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		t.must(fmt.Errorf("%w: perf_event_open: %w", errUnavailable, err))
	}
	t.cleanups = append(t.cleanups, func() { unix.Close(fd) })
	return fd
}
