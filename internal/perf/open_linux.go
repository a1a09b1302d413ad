package perf

import (
	"errors"
	"io/fs"
	"unsafe"

	"golang.org/x/sys/unix"
)

// InheritThreads are the attribute bits that extend an event to the threads
// that its thread creates, and not to child processes.
const InheritThreads = unix.PerfBitInherit | unix.CBitFieldMaskBit35

// Attr returns the attributes that count one of the event's encodings.
func (e Event) Attr(encoding Encoding) unix.PerfEventAttr {
	attr := unix.PerfEventAttr{
		Size:   uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Type:   encoding.Type,
		Config: encoding.Config[0],
		Ext1:   encoding.Config[1],
		Ext2:   encoding.Config[2],
	}
	switch e.Mode {
	case UserMode:
		attr.Bits = unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv
	case KernelMode:
		attr.Bits = unix.PerfBitExcludeUser | unix.PerfBitExcludeHv
	}
	return attr
}

// Special arguments of [Open].
const (
	ThisThread = 0
	AnyCPU     = -1
	NoLeader   = -1
)

// Open calls perf_event_open. [Event.Explain] interprets its errors.
func Open(attr unix.PerfEventAttr, tid, cpu, leader int) (fd int, err error) {
	for {
		fd, err = unix.PerfEventOpen(&attr, tid, cpu, leader, unix.PERF_FLAG_FD_CLOEXEC)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// Probe returns the event as this process may count it: in user mode only, if
// that is all it may see and the count still means something. Errors are [*Error].
func (e Event) Probe() (Event, error) {
	if e.nature == systemWide {
		return e, unsupported("its PMU counts for the whole machine, not for a process or thread", "use perf stat -a").about(e.Name)
	}
	err := e.try(ThisThread, nil)
	if denied(err) && e.Mode == AllModes && e.nature != inKernel {
		user := e
		user.Mode = UserMode
		retry := user.try(ThisThread, nil)
		if retry == nil {
			return user, nil
		}
		// The kernel denies before it looks at the event, so the second error
		// is the truer, unless it is that of a PMU that cannot tell modes apart.
		if e.nature != device || !errors.Is(retry, unix.EINVAL) {
			e, err = user, retry
		}
	}
	return e, e.Explain(err, 0)
}

// try opens and closes each encoding, with its attributes changed by adjust.
func (e Event) try(tid int, adjust func(*unix.PerfEventAttr)) error {
	for _, encoding := range e.Encodings {
		attr := e.Attr(encoding)
		attr.Bits |= unix.PerfBitDisabled
		if adjust != nil {
			adjust(&attr)
		}
		fd, err := Open(attr, tid, AnyCPU, NoLeader)
		if err != nil {
			return err
		}
		closeAll(fd)
	}
	return nil
}

func denied(err error) bool { return errors.Is(err, fs.ErrPermission) }

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = unix.Close(fd) // an event has nothing to flush
	}
}
