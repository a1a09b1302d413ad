package perf

import (
	"slices"

	"golang.org/x/sys/unix"
)

// minHardwarePeriod keeps interrupts from taking much of the thread's time.
const minHardwarePeriod = 100_000

// CanAlarm reports whether [Set.Alarm] would serve better than polling.
//
// The kernel counts a period for each thread and encoding apart, which says
// little about their sum, so there has to be one of each. Events of the
// scheduler are left out, since each wake-up would cause more of them.
func (s *Set) CanAlarm(index int, period int64) bool {
	event := s.plan.events[index]
	if s.plan.target != Thread || len(event.Encodings) > 1 || event.Scale != 0 || period <= 0 {
		return false
	}
	switch event.nature {
	case software:
		return true
	case hardware:
		return period >= minHardwarePeriod && s.plan.hasSpareCounter(event, period)
	default:
		return false
	}
}

// hasSpareCounter reports whether the PMU can interrupt for the event without
// making the plan's events take turns.
func (p *plan) hasSpareCounter(event Event, period int64) bool {
	scarce := slices.DeleteFunc(slices.Clone(p.groups), func(g group) bool { return !g.scarce })
	return len(scarce) == 1 && scarce[0].hasRoom(member{attr: alarmAttr(event, period)})
}

func alarmAttr(event Event, period int64) unix.PerfEventAttr {
	attr := event.Attr(event.Encodings[0])
	attr.Sample, attr.Wakeup = uint64(period), 1
	return attr
}

// Alarm calls due, on a goroutine of its own, soon after the calling thread has
// counted each further period of the event; calls may merge. Stop waits for
// one in progress. The alarm is a second event, so that the kernel's throttling
// of interrupts never costs the set a count. It can ring an instant before the
// set's own event goes up, so due is told how much the alarm has seen.
func (s *Set) Alarm(index int, period int64, due func(atLeast uint64)) (stop func(), err error) {
	event := s.plan.events[index]
	fd, err := Open(alarmAttr(event, period), ThisThread, AnyCPU, NoLeader)
	if err != nil {
		return nil, event.Explain(err, 0)
	}
	ring, err := MapRing(fd, 1)
	if err != nil {
		return nil, event.Explain(err, 0)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		var counted uint64
		ring.Follow(func() {
			before := counted
			ring.Drain(func(r Record) {
				if r.Type == unix.PERF_RECORD_SAMPLE {
					counted += uint64(period)
				}
			})
			if counted > before {
				due(counted)
			}
		})
	}()
	return func() {
		ring.Close()
		<-done
	}, nil
}
