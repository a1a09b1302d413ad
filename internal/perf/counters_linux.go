package perf

import (
	"errors"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

var errStopped = errors.New("perf: the set is stopped")

// counters are a plan's events, open on the threads of its target.
type counters struct {
	plan     *plan
	tid      int // the thread of a Thread target
	complete bool
	fds      []int
	leaders  []leader
	reading  groupReading
}

type leader struct {
	fd int
	*group
}

// groupReading is what read(2) gives for the format of [Target.adjust].
type groupReading struct {
	members, enabled, running uint64
	values                    [maxMembers]uint64
}

// openOn adds one thread. Its error is an [*Error].
func (c *counters) openOn(tid int) error {
	p := c.plan
	for i := range p.groups {
		g := &p.groups[i]
		fds, err := g.open(tid, p.target == Thread)
		c.fds = append(c.fds, fds...)
		if err != nil {
			return p.events[g.members[len(fds)].event].Explain(err, p.target.pid)
		}
		c.leaders = append(c.leaders, leader{fds[0], g})
	}
	return nil
}

// read sets each slot to its sum over the threads. Nil counters are stopped.
//
// Returns are mispredicted after a system call, so the calls that lead to it
// are kept few. It does not block, so the scheduler need not hear of it.
func (c *counters) read(slots []Count) error {
	if c == nil {
		return errStopped
	}
	clear(slots)
	reading := &c.reading
	for _, l := range c.leaders {
		n, _, errno := syscall.RawSyscall6(unix.SYS_READ, uintptr(l.fd), uintptr(unsafe.Pointer(reading)), unsafe.Sizeof(*reading), 0, 0, 0)
		if errno == 0 && n != unsafe.Offsetof(reading.values)+8*uintptr(len(l.members)) {
			errno = unix.ENODATA // the kernel has taken the event away
		}
		if errno != 0 {
			return os.NewSyscallError("read of a perf event", errno)
		}
		for i := range l.members {
			slot := &slots[l.members[i].slot]
			slot.Value += reading.values[i]
			slot.Enabled += reading.enabled
			slot.Running += reading.running
		}
	}
	if len(c.plan.switchSlots) == 0 {
		return nil
	}
	switches, err := contextSwitches(c.tid)
	for _, slot := range c.plan.switchSlots {
		slots[slot].Value = switches
	}
	return err
}

func (c *counters) close() {
	closeAll(c.fds...)
	c.fds, c.leaders = nil, nil
}
