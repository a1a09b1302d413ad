package perf

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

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

// read sets each slot to its sum over the threads.
func (c *counters) read(slots []Count) error {
	clear(slots)
	for _, l := range c.leaders {
		if err := c.readGroup(l); err != nil {
			return err
		}
		for i := range l.members {
			slot := &slots[l.members[i].slot]
			slot.Value += c.reading.values[i]
			slot.Enabled += c.reading.enabled
			slot.Running += c.reading.running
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

func (c *counters) readGroup(l leader) error {
	// The call does not block, so the scheduler need not hear of it.
	n, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(l.fd), uintptr(unsafe.Pointer(&c.reading)), unsafe.Sizeof(c.reading))
	if errno == 0 && n != unsafe.Offsetof(c.reading.values)+8*uintptr(len(l.members)) {
		errno = unix.ENODATA // the kernel has taken the event away
	}
	if errno != 0 {
		return os.NewSyscallError("read of a perf event", errno)
	}
	return nil
}

func (c *counters) close() {
	closeAll(c.fds...)
	c.fds, c.leaders = nil, nil
}
