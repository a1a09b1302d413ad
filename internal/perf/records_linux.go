package perf

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/stacks"
)

// registerMask selects the frame pointer, the link register if there is one, and
// the stack pointer. A sample has them in that order.
var registerMask = map[string]uint64{"amd64": 1<<6 | 1<<7, "arm64": 1<<29 | 1<<30 | 1<<31}[runtime.GOARCH]

// A decoder turns the records of a sampling event into calls of a sink.
type decoder struct {
	sink     stacks.Sink
	period   int64 // 0 if each sample has its own
	maxStack int
	ordered  bool // it follows other processes' mappings, for which the order matters

	// periodsLead says that a sample has the period that begins with it, not the
	// one that it ends, as those of the kernel's software events do.
	periodsLead      bool
	begun, begunLong map[uint64]int64 // the latest such period, by event; the older entries

	waiting []timedRecord
	sample  stacks.Sample

	samples, weight, lost int64
}

type timedRecord struct {
	Record
	time int64
}

// attr asks for the records that d understands.
func (d *decoder) attr(cadence Cadence) unix.PerfEventAttr {
	attr := unix.PerfEventAttr{
		Sample:           uint64(cadence.Period),
		Sample_type:      unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_CALLCHAIN,
		Read_format:      unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING | unix.PERF_FORMAT_LOST,
		Bits:             unix.PerfBitExcludeCallchainKernel | unix.PerfBitUseClockID,
		Clockid:          unix.CLOCK_MONOTONIC,
		Sample_max_stack: uint16(d.maxStack),
	}
	// With a fixed period, asking for the period would sample every software event.
	if cadence.Rate != 0 {
		attr.Sample = uint64(cadence.Rate)
		attr.Sample_type |= unix.PERF_SAMPLE_STREAM_ID | unix.PERF_SAMPLE_PERIOD
		attr.Bits |= unix.PerfBitFreq
	}
	if registerMask != 0 {
		attr.Sample_type |= unix.PERF_SAMPLE_REGS_USER | unix.PERF_SAMPLE_STACK_USER
		attr.Sample_regs_user, attr.Sample_stack_user = registerMask, uint32(8*len(d.sample.Registers.Top))
	}
	if d.ordered {
		attr.Bits |= unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask | unix.PerfBitSampleIDAll
	}
	return attr
}

// fields reads a record's body. Past its end they are 0.
type fields []byte

func (f *fields) skip(n int) { *f = (*f)[min(n, len(*f)):] }

func (f *fields) word() (word uint64) {
	if len(*f) >= 8 {
		word = binary.NativeEndian.Uint64(*f)
	}
	f.skip(8)
	return word
}

func (f *fields) id() (id int) {
	if len(*f) >= 4 {
		id = int(int32(binary.NativeEndian.Uint32(*f)))
	}
	f.skip(4)
	return id
}

func (d *decoder) take(r Record) {
	if !d.ordered {
		d.decode(r)
		return
	}
	// The time follows the ids in a sample, and ends any other record but for the event's id.
	f := fields(r.Body)
	switch {
	case r.Type == unix.PERF_RECORD_SAMPLE:
		f.skip(8)
	case d.period == 0:
		f.skip(max(len(f)-16, 0))
	default:
		f.skip(max(len(f)-8, 0))
	}
	r.Body = slices.Clone(r.Body)
	d.waiting = append(d.waiting, timedRecord{r, int64(f.word())})
}

// release decodes the waiting records up to a time.
func (d *decoder) release(until int64) {
	slices.SortStableFunc(d.waiting, func(a, b timedRecord) int { return cmp.Compare(a.time, b.time) })
	n := 0
	for ; n < len(d.waiting) && d.waiting[n].time <= until; n++ {
		d.decode(d.waiting[n].Record)
	}
	d.waiting = slices.Delete(d.waiting, 0, n)
}

func (d *decoder) decode(r Record) {
	f := fields(r.Body)
	switch r.Type {
	case unix.PERF_RECORD_SAMPLE:
		d.decodeSample(f, r.Misc)
	case unix.PERF_RECORD_LOST:
		f.skip(8)
		d.lost += int64(f.word())
	case unix.PERF_RECORD_MMAP2:
		process := f.id()
		f.skip(4)
		var m stacks.Mapping
		m.Start = f.word()
		m.End = m.Start + f.word()
		m.Offset = f.word()
		f.skip(8) // the device
		m.Inode = f.word()
		f.skip(16) // its generation, protection and flags
		m.Path = unix.ByteSliceToString(f)
		d.sink.Map(process, m)
	case unix.PERF_RECORD_COMM:
		if r.Misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0 {
			d.sink.Exec(f.id())
		}
	case unix.PERF_RECORD_FORK:
		process := f.id()
		d.sink.Fork(f.id(), process)
	case unix.PERF_RECORD_EXIT:
		d.sink.Exit(f.id())
	}
}

func (d *decoder) decodeSample(f fields, misc uint16) {
	s := &d.sample
	s.Process, s.Thread, s.Time = f.id(), f.id(), int64(f.word())
	if s.Weight = d.period; s.Weight == 0 {
		s.Weight = d.ended(f.word(), int64(f.word()))
	}
	s.InKernel = misc&unix.PERF_RECORD_MISC_CPUMODE_MASK == unix.PERF_RECORD_MISC_KERNEL
	s.PCs = s.PCs[:0]
	for n := f.word(); n > 0 && len(f) > 0; n-- {
		if pc := f.word(); int64(pc) >= 0 || int64(pc) < unix.PERF_CONTEXT_MAX {
			s.PCs = append(s.PCs, pc)
		}
	}
	s.Truncated = len(s.PCs) >= d.maxStack
	s.Registers = f.registers()
	d.samples++
	d.weight += s.Weight
	d.sink.Sample(s)
}

// maxBegun bounds each of the two maps of periods, as threads come and go.
const maxBegun = 1 << 15

// ended returns the length of the period that a sample ends, given the one in
// its record. An event's first two periods are taken to be equal.
func (d *decoder) ended(event uint64, recorded int64) int64 {
	if !d.periodsLead {
		return recorded
	}
	period := cmp.Or(d.begun[event], d.begunLong[event], recorded)
	if d.begun == nil || len(d.begun) == maxBegun {
		d.begun, d.begunLong = map[uint64]int64{}, d.begun
	}
	d.begun[event] = recorded
	return period
}

func (f *fields) registers() (r stacks.Registers) {
	if f.word() != unix.PERF_SAMPLE_REGS_ABI_64 {
		return r
	}
	r.FP = f.word()
	if bits.OnesCount64(registerMask) == 3 {
		r.LR = f.word()
	}
	r.SP = f.word()
	f.skip(8) // the room for the stack
	for i := range r.Top {
		r.Top[i] = f.word()
	}
	// The kernel could not read all of a stack that it has yet to fault in.
	clear(r.Top[min(f.word()/8, uint64(len(r.Top))):])
	return r
}

// missed divides what was counted and not sampled. A loss is recorded only once
// a later record fits, so newer kernels' own count of losses may be ahead.
func (d *decoder) missed(counted, lostRecords int64) stacks.Missed {
	// Steering a rate, the kernel cuts periods short and records them whole.
	if d.period == 0 && d.weight > counted {
		return stacks.Missed{Excess: 1 - float64(counted)/float64(d.weight)}
	}
	gap := max(counted-d.weight, 0)
	each := cmp.Or(d.period, d.weight/max(d.samples, 1))
	lost := min(max(lostRecords, d.lost)*each, gap)
	return stacks.Missed{Lost: lost, Unsampled: gap - lost}
}
