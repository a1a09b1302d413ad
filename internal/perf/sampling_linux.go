package perf

import (
	"errors"
	"iter"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/stacks"
)

const (
	// The kernel silently lengthens a clock's shorter periods.
	minClockPeriod = 10_000
	// drainEvery bounds the delay of samples that come too slowly to fill a ring.
	drainEvery = 50 * time.Millisecond
)

// A sampling is an event that is open on every pair of a thread and a CPU,
// since the kernel maps no ring for an inherited event that roams.
type sampling struct {
	target   Target
	event    Event
	template unix.PerfEventAttr // the fields that do not depend on the encoding
	cpus     []int
	pages    int

	rings   map[int]*Ring // by CPU; each owns the first descriptor of its CPU
	ringFDs map[int]int
	threads [][]int // for each, the events that sample, in the order of enabling
	others  []int   // the descriptors that no ring owns

	mu      sync.Mutex // guards draining
	decoder decoder
	done    chan struct{}
	workers sync.WaitGroup
}

// Sample sends call stacks of a target of many threads to sink, which may be
// called at once. The event has been probed.
func Sample(target Target, event Event, cadence Cadence, sink stacks.Sink) (stacks.Stream, error) {
	if refusal := target.wouldMislead(event); refusal != nil {
		return nil, refusal.about(event.Name)
	}
	if err := target.check(event); err != nil {
		return nil, err
	}
	cadence, refusal := event.settle(cadence)
	if refusal != nil {
		return nil, refusal.about(event.Name)
	}
	s := &sampling{target: target, event: event, cpus: onlineCPUs(), done: make(chan struct{})}
	s.decoder = decoder{sink: sink, period: cadence.Period, ordered: !target.isSelf(), maxStack: min(sysctl("perf_event_max_stack", 127), 1024)}
	s.decoder.periodsLead = event.nature == software || event.nature == inKernel
	s.pages = max(ringSize(event, cadence, len(s.cpus))/os.Getpagesize(), 1)
	s.template = s.decoder.attr(cadence)
	if err := s.open(); err != nil {
		return nil, event.Explain(err, target.pid)
	}
	s.follow()
	return s, nil
}

// settle returns the cadence as the kernel will keep it.
func (e Event) settle(c Cadence) (Cadence, *Error) {
	limit := int64(sysctl("perf_event_max_sample_rate", 100_000))
	rate := c.Rate
	if e.IsClock() {
		limit = min(limit, 1e9/minClockPeriod)
		if rate == 0 {
			rate = (1e9-1)/c.Period + 1
		} else {
			c = Cadence{Period: 1e9 / rate}
		}
	}
	if rate > limit {
		return c, badName("this kernel takes at most %d samples a second", limit)
	}
	return c, nil
}

func sysctl(name string, otherwise int) int {
	if n, err := strconv.Atoi(procText("sys/kernel/" + name)); err == nil {
		return n
	}
	return otherwise
}

func onlineCPUs() []int {
	text, _ := readText(os.DirFS("/sys"), "devices/system/cpu/online")
	if cpus, _ := parseRanges(text, maxCPU); len(cpus) > 0 {
		return cpus
	}
	cpus := make([]int, runtime.NumCPU())
	for i := range cpus {
		cpus[i] = i
	}
	return cpus
}

// ringSize is larger for an event whose samples may come in bursts.
func ringSize(event Event, cadence Cadence, cpus int) int {
	size := 512 << 10
	for !event.IsClock() && cadence.Rate == 0 && size*cpus <= 2<<20 {
		size *= 2
	}
	return size
}

var errLockedMemory = errors.New("no locked memory for a ring")

// open makes do with less where the kernel is older or memory is short.
func (s *sampling) open() error {
	for {
		complete, err := EachThread(s.target.pid, s.openOn, s.closeEvents)
		switch {
		case errors.Is(err, errLockedMemory) && s.pages > 2:
			s.pages /= 2
		case errors.Is(err, unix.EINVAL) && s.template.Read_format&unix.PERF_FORMAT_LOST != 0:
			s.template.Read_format &^= unix.PERF_FORMAT_LOST
		case err == nil && !complete:
			s.closeEvents()
			return &Error{Err: unix.EAGAIN, Reason: "threads start too fast for all to be found", Remedy: "try again"}
		case err == nil && s.target != Children:
			s.control(unix.PERF_EVENT_IOC_ENABLE, slices.All)
			return nil
		default:
			return err
		}
	}
}

func (s *sampling) openOn(tid int) error {
	if s.target == Children {
		fd, err := openAnchor(tid)
		if err != nil {
			return err
		}
		s.others = append(s.others, fd)
	}
	var events []int
	for _, encoding := range s.event.Encodings {
		attr, what := s.template, s.event.Attr(encoding)
		attr.Size, attr.Type, attr.Config, attr.Ext1, attr.Ext2 = what.Size, what.Type, what.Config, what.Ext1, what.Ext2
		attr.Bits |= what.Bits | unix.PerfBitDisabled | unix.PerfBitWatermark
		attr.Wakeup = uint32(s.pages * os.Getpagesize() / 4)
		s.target.adjust(&attr)
		attr.Read_format = s.template.Read_format
		for _, cpu := range s.cpus {
			if encoding.CPUs != nil && !slices.Contains(encoding.CPUs, cpu) {
				continue
			}
			fd, err := Open(attr, tid, cpu, NoLeader)
			if err == nil {
				err = s.connect(fd, cpu)
			}
			if err != nil {
				return err
			}
			events = append(events, fd)
		}
	}
	s.threads = append(s.threads, events)
	return nil
}

// connect takes over an event, and has it write to its CPU's ring.
func (s *sampling) connect(fd, cpu int) error {
	if s.rings[cpu] != nil {
		s.others = append(s.others, fd)
		return unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, s.ringFDs[cpu])
	}
	ring, err := MapRing(fd, s.pages)
	if denied(err) {
		return errors.Join(err, errLockedMemory)
	} else if err != nil {
		return err
	}
	if s.rings == nil {
		s.rings, s.ringFDs = map[int]*Ring{}, map[int]int{}
	}
	s.rings[cpu], s.ringFDs[cpu] = ring, fd
	return nil
}

func (s *sampling) control(request uint, order func([]int) iter.Seq2[int, int]) {
	for _, events := range s.threads {
		for _, fd := range order(events) {
			_ = unix.IoctlSetInt(fd, request, 0) // fails only for a descriptor that is no event
		}
	}
}

func (s *sampling) closeEvents() {
	closeAll(s.others...)
	for _, ring := range s.rings {
		ring.Close()
	}
	s.rings, s.threads, s.others = nil, nil, nil
}

// follow drains the rings when one is a quarter full, and at intervals.
func (s *sampling) follow() {
	filling := make(chan struct{}, 1)
	for _, ring := range s.rings {
		go ring.Follow(func() {
			select {
			case filling <- struct{}{}:
			default:
			}
		})
	}
	s.workers.Go(func() {
		ticks := time.Tick(drainEvery)
		for {
			select {
			case <-filling:
			case <-ticks:
			case <-s.done:
				return
			}
			s.mu.Lock()
			s.drain()
			s.mu.Unlock()
		}
	})
}

func (s *sampling) drain() {
	// A later record may depend on one that is yet to reach a ring drained before its own.
	settled := stacks.Now()
	for _, ring := range s.rings {
		ring.Drain(s.decoder.take)
	}
	s.decoder.release(settled)
}

func (s *sampling) Flush() stacks.Missed {
	s.mu.Lock()
	defer s.mu.Unlock()
	var total tally
	for _, events := range s.threads {
		total.addThread(events, readSampled)
	}
	s.drain()
	missed := s.decoder.missed(int64(total.Value), int64(total.lost))
	if s.event.Hardware() {
		missed.Uncounted = total.uncounted()
	}
	return missed
}

func (s *sampling) Close() stacks.Missed {
	s.control(unix.PERF_EVENT_IOC_DISABLE, slices.Backward)
	close(s.done)
	s.workers.Wait()
	defer s.closeEvents()
	return s.Flush()
}
