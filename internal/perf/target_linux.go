package perf

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func (t Target) isSelf() bool { return t == Process || t == Thread }

// adjust makes attr count for the target.
func (t Target) adjust(attr *unix.PerfEventAttr) {
	attr.Read_format = unix.PERF_FORMAT_GROUP | unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING
	switch t.kind {
	case wholeProcess:
		attr.Bits |= InheritThreads
	case commands:
		// Our threads hold it disabled; a child's copy wakes at its exec.
		attr.Bits |= unix.PerfBitInherit | unix.PerfBitDisabled | unix.PerfBitEnableOnExec
	}
}

// check finds out before Start whether a process can be counted.
func (t Target) check(event Event) error {
	if t.kind != wholeProcess {
		return nil
	}
	standIn := dummy(software)
	standIn.Mode = event.Mode
	tids, err := []int{ThisThread}, error(nil)
	if t.pid != 0 {
		tids, err = listThreads(t.pid)
	}
	for _, tid := range tids {
		if err = standIn.try(tid, t.adjust); !errors.Is(err, unix.ESRCH) {
			break
		}
	}
	if errors.Is(err, unix.EINVAL) {
		return unsupported("this kernel cannot follow a process's threads without its children", "use Linux 5.13 or later, or count one thread").about(event.Name)
	}
	return event.Explain(err, t.pid)
}

// wouldMislead refuses what the kernel would accept and then count wrongly.
func (t Target) wouldMislead(event Event) *Error {
	switch {
	case event.nature == clock && event.modified:
		return unsupported("the kernel's clocks count both modes, whichever is asked for", "leave out the modifier")
	case event.Encodings[0].Type == typeTracepoint && event.nature == software && t.is32Bit() && kernelIs64Bit():
		return unsupported("a 64-bit kernel does not trace the system calls of a 32-bit program by name",
			"count perf::raw_syscalls:sys_enter, or build for 64 bits")
	default:
		return nil
	}
}

// is32Bit reports whether the target is known to run a 32-bit program. Children's are yet to be chosen.
func (t Target) is32Bit() bool {
	if t.pid == 0 {
		return t.isSelf() && bits.UintSize == 32
	}
	program, err := os.Open(fmt.Sprintf("/proc/%d/exe", t.pid))
	if err != nil {
		return false
	}
	defer program.Close()
	const elf32 = "\x7fELF\x01"
	var head [len(elf32)]byte
	_, err = program.ReadAt(head[:], 0)
	return err == nil && string(head[:]) == elf32
}

func kernelIs64Bit() bool {
	var system unix.Utsname
	return unix.Uname(&system) == nil && strings.Contains(unix.ByteSliceToString(system.Machine[:]), "64")
}
