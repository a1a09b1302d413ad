package perf

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A plan says how a set's events are opened. The encodings of all its events
// are numbered in order, as slots.
type plan struct {
	target Target
	events []Event
	bounds []int // event i has the slots from bounds[i] up to bounds[i+1]

	groups      []group
	switchSlots []int // filled from getrusage
}

// A group is counted at the same times and read in one call.
type group struct {
	pmu     uint32
	scarce  bool // it takes hardware counters
	members []member
}

type member struct {
	event, slot int
	attr        unix.PerfEventAttr
}

func newPlan(target Target, events []Event) (*plan, error) {
	p := &plan{target: target, bounds: []int{0}}
	for _, event := range events {
		if err := p.add(event); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *plan) add(event Event) error {
	if err := p.target.wouldMislead(event); err != nil {
		return err.about(event.Name)
	}
	index := len(p.events)
	slot := p.bounds[index]
	permitted, err := event.Probe()
	switch {
	case err == nil:
		event = permitted
		if err := p.target.check(event); err != nil {
			return err
		}
		for i, encoding := range event.Encodings {
			attr := event.Attr(encoding)
			p.target.adjust(&attr)
			p.place(event, encoding, member{index, slot + i, attr})
		}
	case denied(err) && event.is(typeSoftware, switchesConfig) && p.target.isSelf():
		p.switchSlots = append(p.switchSlots, slot)
	default:
		return err
	}
	p.events = append(p.events, event)
	p.bounds = append(p.bounds, slot+len(event.Encodings))
	return nil
}

// place puts m in the first group that has room. Inherited events stay alone,
// because reading such a group fails while threads are starting and exiting.
// So do PMUs stay apart, or software events would be multiplexed too.
func (p *plan) place(event Event, encoding Encoding, m member) {
	if p.target == Thread {
		for i := range p.groups {
			if g := &p.groups[i]; g.pmu == encoding.pmu() && g.hasRoom(m) {
				g.members = append(g.members, m)
				return
			}
		}
	}
	p.groups = append(p.groups, group{pmu: encoding.pmu(), scarce: event.nature == hardware, members: []member{m}})
}

// maxMembers keeps a group's reading far below the kernel's limit on its size.
const maxMembers = 64

// watchdogOn reports whether the kernel keeps a counter to detect lockups.
var watchdogOn = func() bool { return procText("sys/kernel/nmi_watchdog") == "1" }

func (g group) hasRoom(m member) bool {
	if len(g.members) == maxMembers {
		return false
	}
	if g.pmu == typeSoftware {
		return true
	}
	g.members = append(slices.Clone(g.members), m)
	if g.scarce && watchdogOn() {
		// The kernel accepts a group that would fit on an idle PMU, and then
		// never runs it. A second cycle counter holds the watchdog's place.
		cycles := m
		cycles.attr.Type, cycles.attr.Config, cycles.attr.Ext1, cycles.attr.Ext2 = typeHardware, cyclesConfig, 0, 0
		if g.pmu != typeRaw {
			cycles.attr.Config |= uint64(g.pmu) << pmuShift
		}
		g.members = append(g.members, cycles)
	}
	// Not paused, because Arm's driver leaves a disabled leader out of its sums.
	fds, err := g.open(ThisThread, false)
	closeAll(fds...)
	return err == nil
}

// open returns the members' descriptors, the leader's first; after an error,
// those of the members before the one that failed. A group of several has to
// start paused, since a member that joins a running leader can read 0.
func (g group) open(tid int, paused bool) ([]int, error) {
	fds := make([]int, 0, len(g.members))
	for i, m := range g.members {
		leader := NoLeader
		if i > 0 {
			leader = fds[0]
		} else if paused {
			m.attr.Bits |= unix.PerfBitDisabled
		}
		fd, err := Open(m.attr, tid, AnyCPU, leader)
		if err != nil {
			return fds, err
		}
		fds = append(fds, fd)
	}
	return fds, nil
}

func (p *plan) source() source {
	if p.target == Thread {
		return sharePool(p)
	}
	return inherited{p}
}
