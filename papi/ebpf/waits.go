//go:build linux && (amd64 || arm64)

package ebpf

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cilium/ebpf/ringbuf"
	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/stacks"
)

//go:embed bpf/waits.o
var waitsObject []byte

// These mirror bpf/waits.c.
type (
	waitControl struct {
		namespaceDevice, namespaceInode, process uint64
		registers                                [3]uint64
		now                                      int64
		_                                        uint64 // stamp sets it
		lost                                     atomic.Int64
	}
	wait struct{ Thread, Began, Length int64 }
)

const (
	waitWords      = 3
	departureWords = waitWords + 5 // before the addresses
	maxWaitDepth   = 127
)

// savedRegisters has the offsets of SP, FP and LR in the kernel's struct pt_regs.
var savedRegisters = map[string][3]uint64{"amd64": {19 * 8, 4 * 8, 0}, "arm64": {31 * 8, 29 * 8, 30 * 8}}[runtime.GOARCH]

// readWaitsEvery stands in for wake-ups, each of which would cause more waits.
const readWaitsEvery = 50 * time.Millisecond

// A waitStream gives a sample for each time that one of our threads was off its CPU.
type waitStream struct {
	object  *object
	control *waitControl
	records *ringbuf.Reader
	done    chan struct{}
	reader  sync.WaitGroup

	mu sync.Mutex // guards reading
	waitPairer
}

func openWaits(sink stacks.Sink) (stacks.Stream, error) {
	if err := checkKernel(); err != nil {
		return nil, err
	}
	o, err := loadObject(waitsObject)
	if err != nil {
		return nil, explain(err)
	}
	s := &waitStream{object: o, done: make(chan struct{}), waitPairer: waitPairer{sink: sink, departures: map[int64]*stacks.Sample{}}}
	if err := s.start(); err != nil {
		if s.records != nil {
			s.records.Close()
		}
		return nil, explain(errors.Join(err, o.Close()))
	}
	s.reader.Go(s.follow)
	return s, nil
}

func (s *waitStream) start() error {
	var namespace unix.Stat_t
	if err := unix.Stat("/proc/self/ns/pid", &namespace); err != nil {
		return os.NewSyscallError("stat of this process's PID namespace", err)
	}
	controls, err := mapArray[waitControl](s.object, "control")
	if err != nil {
		return err
	}
	s.control = &controls[0]
	s.control.namespaceDevice = uint64(unix.Major(namespace.Dev))<<20 | uint64(unix.Minor(namespace.Dev)) // as the kernel has it
	s.control.namespaceInode, s.control.process, s.control.registers = namespace.Ino, uint64(os.Getpid()), savedRegisters
	if s.records, err = ringbuf.NewReader(s.object.Maps["records"]); err != nil {
		return err
	}
	s.records.SetDeadline(time.Now())
	if err := run(s.object.Programs["stamp"], 0, 0); err != nil {
		return err
	}
	// Short of a time namespace's shift, the clocks differ by the time that it took to read them.
	s.shift = int64(time.Duration(stacks.Now() - s.control.now).Truncate(100 * time.Millisecond))
	return s.object.attach("on_wait")
}

func (s *waitStream) follow() {
	for ticks := time.Tick(readWaitsEvery); ; s.Flush() {
		select {
		case <-ticks:
		case <-s.done:
			return
		}
	}
}

func (s *waitStream) Flush() stacks.Missed {
	s.mu.Lock()
	defer s.mu.Unlock()
	const headerSize = 8
	var record ringbuf.Record
	for left := s.records.AvailableBytes(); left > 0; {
		// The reader reports its deadline once for each time that it has run dry.
		if err := s.records.ReadInto(&record); err == nil {
			s.take(record.RawSample)
			left -= headerSize + len(record.RawSample)
		} else if !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return stacks.Missed{Lost: s.control.lost.Load()}
}

// Close counts the waits that have not ended up to now.
func (s *waitStream) Close() stacks.Missed {
	stopErr := run(s.object.Programs["stamp"], 1, 0)
	close(s.done)
	s.reader.Wait()
	missed := s.Flush()
	var task uint64
	var open wait
	for waits := s.object.Maps["waits"].Iterate(); stopErr == nil && waits.Next(&task, &open); {
		if open.Length = max(s.control.now-open.Began, 0); !s.end(open) {
			missed.Lost += open.Length
		}
	}
	_ = errors.Join(s.records.Close(), s.object.Close()) // they only release what we hold
	return missed
}

// A waitPairer joins the record of a wait's end to the stack of its beginning.
type waitPairer struct {
	sink       stacks.Sink
	shift      int64                    // from the kernel's clock to ours
	departures map[int64]*stacks.Sample // of the threads that are away
}

func (p *waitPairer) take(record []byte) {
	words := make([]uint64, len(record)/8)
	for i := range words {
		words[i] = binary.NativeEndian.Uint64(record[8*i:])
	}
	switch {
	case len(words) == waitWords:
		p.end(wait{int64(words[0]), int64(words[1]), int64(words[2])})
	case len(words) >= departureWords:
		r, pcs := words[waitWords:], words[departureWords:]
		p.departures[int64(words[0])] = &stacks.Sample{
			Time: int64(words[1]) + p.shift, Process: os.Getpid(), Thread: int(words[0]), PCs: pcs, Truncated: len(pcs) >= maxWaitDepth,
			Registers: stacks.Registers{SP: r[0], FP: r[1], LR: r[2], Top: [2]uint64(r[3:])},
		}
	}
}

// end reports whether the wait's stack is known.
func (p *waitPairer) end(w wait) bool {
	sample := p.departures[w.Thread]
	if sample == nil {
		return false
	}
	delete(p.departures, w.Thread)
	sample.Weight = w.Length
	p.sink.Sample(sample)
	return true
}
