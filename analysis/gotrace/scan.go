package gotrace

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	xtrace "golang.org/x/exp/trace"

	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	heapMetric   = "/memory/classes/heap/objects:bytes"
	heapInterval = time.Millisecond // the runtime reports far more often
	markAssist   = "GC mark assist"
)

// A member is one of a process's goroutines.
type member struct {
	id       uint64
	location int32 // plus one; 0 until it has an event
	at       path
	hidden   bool
}

// A recording is what a file holds.
type recording struct {
	spool   spool
	members []member
	origin  time.Time // zero before Go 1.25
	now     time.Duration
	procs   map[int]time.Duration // how long GOMAXPROCS had each value
	damage  error                 // why it ends early
}

// A scanner turns the runtime's events into steps.
type scanner struct {
	*paths
	*recording
	live              map[xtrace.GoID]*goroutine
	stacks            map[xtrace.Stack]*stack // of this generation
	start             xtrace.Time
	gomaxprocs        int
	resized           time.Duration // when gomaxprocs was last accounted for
	nextHeap          time.Duration
	runnable, syscall int32
	quickSyscall      int32
}

// scan reads a whole trace into rec.
func scan(r io.Reader, p *paths, rec *recording) error {
	in := bufio.NewReader(r)
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		in = bufio.NewReader(unzipped)
	}
	head, _ := in.Peek(headerSize) // too short a head is no header
	switch version, ok := versionOf(head); {
	case !ok:
		return errors.New("not a Go execution trace")
	case version < 22:
		return errors.New("the trace is from Go 1.21 or older; record it with Go 1.22 or newer")
	}
	s := &scanner{
		paths: p, recording: rec, live: map[xtrace.GoID]*goroutine{}, stacks: map[xtrace.Stack]*stack{},
		runnable: p.state("runnable", trace.Wait), syscall: p.state("system call", trace.Wait),
		quickSyscall: p.state("quick system call", trace.Work),
	}
	s.procs = map[int]time.Duration{}
	if err := s.read(in); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n") // a dump of the parser's state may follow
		s.damage = fmt.Errorf("%.200s", reason)
	}
	if len(s.members) == 0 {
		return fmt.Errorf("the trace is cut off or damaged before its first events, or is from too new a Go: %w", cmp.Or(s.damage, io.ErrUnexpectedEOF))
	}
	s.resize(0)
	for _, g := range s.live {
		if g.state == xtrace.GoRunning {
			s.settle(g, g.where(), -1)
		}
	}
	return s.spool.failure()
}

func (s *scanner) read(in io.Reader) (err error) {
	defer func() {
		if r := recover(); r != nil { // the parser panics at some kinds of damage
			err = fmt.Errorf("%v", r)
		}
	}()
	events, err := xtrace.NewReader(in)
	if err != nil {
		return err
	}
	for first := true; s.spool.err == nil; first = false {
		e, err := events.ReadEvent()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the file is cut off
			break
		} else if err != nil {
			return err
		}
		if first {
			s.start = e.Time()
		}
		if e.Time().Sub(s.start) > maxLength {
			return errors.New("an event's time is years after the start")
		}
		s.now = max(s.now, e.Time().Sub(s.start))
		s.take(&e)
	}
	return nil
}

// maxLength keeps sums of times from overflowing.
const maxLength = 10 * 365 * 24 * time.Hour

func (s *scanner) take(e *xtrace.Event) {
	switch kind := e.Kind(); kind {
	case xtrace.EventStateTransition:
		s.transition(e)
	case xtrace.EventSync:
		clear(s.stacks)
		if clock := e.Sync().ClockSnapshot; clock != nil && s.origin.IsZero() {
			s.origin = clock.Wall.Add(-clock.Trace.Sub(s.start))
		}
	case xtrace.EventMetric:
		s.measure(e.Metric())
	case xtrace.EventStackSample:
		// A sample taken on the scheduler's stack says nothing of the goroutine's.
		if g, st := s.running(e), s.stackOf(e.Stack()); g != nil && st != nil && !st.system {
			s.interrupt(g, st)
			s.begin(g)
		}
	case xtrace.EventRangeBegin, xtrace.EventRangeEnd:
		// An allocation is drafted to help the collector, so its stack is as good as a sample.
		if g := s.running(e); g != nil && e.Range().Name == markAssist {
			s.interrupt(g, s.stackOf(e.Stack()))
			s.begin(g)
			g.assisting = kind == xtrace.EventRangeBegin
		}
	case xtrace.EventRegionBegin, xtrace.EventRegionEnd, xtrace.EventTaskBegin, xtrace.EventTaskEnd, xtrace.EventLog:
		if g := s.running(e); g != nil {
			s.annotate(e, g)
		}
	}
}

func (s *scanner) measure(m xtrace.Metric) {
	switch {
	case m.Name == "/sched/gomaxprocs:threads":
		s.resize(int(min(m.Value.Uint64(), 1<<20)))
	case m.Name == heapMetric && s.now >= s.nextHeap:
		size := m.Value.Uint64()
		s.spool.add(step{time: s.now, kind: heap, ref: int32(size), other: int32(size >> 32)})
		s.nextHeap = s.now + heapInterval
	}
}

func (s *scanner) resize(gomaxprocs int) {
	if s.gomaxprocs != 0 {
		s.procs[s.gomaxprocs] += s.now - s.resized
	}
	s.gomaxprocs, s.resized = gomaxprocs, s.now
}

// usualProcs returns the value that GOMAXPROCS had longest, or 0.
func (r *recording) usualProcs() (usual int) {
	for _, procs := range slices.Sorted(maps.Keys(r.procs)) {
		if r.procs[procs] >= r.procs[usual] {
			usual = procs
		}
	}
	return usual
}

func (s *scanner) stackOf(handle xtrace.Stack) *stack {
	if handle == xtrace.NoStack {
		return nil
	}
	st, known := s.stacks[handle]
	if !known {
		st = s.stack(handle)
		s.stacks[handle] = st
	}
	return st
}
