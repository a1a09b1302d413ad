package registry

import (
	"math"
	"unsafe"
)

// A Word is a shortcut for Read and Since on an event with one source: a
// counter, a gauge, or a variable other than a cumulative float or a duration.
// It holds for one baseline, until the event's sources change.
type Word struct {
	highest *uint64 // of a cumulative variable's run
	largest uint64  // bits above it are negative or NaN, or would wrap
	offset  uint64
	view    *View
	serial  uint64 // of the plan

	Cumulative, Float bool
}

// Word returns the shortcut from base, if the view has one.
func (v *View) Word(base *Reading) (Word, bool) {
	p := v.currentPlan()
	if len(p.sources) != 1 || p.spec != base.spec || p.spec.duration || p.lossy || base.Err != nil || unsafe.Sizeof(p) < 8 {
		return Word{}, false
	}
	w := Word{largest: math.MaxInt64, view: v, serial: p.serial, Cumulative: p.spec.Cumulative}
	before := p.retired.total
	switch data := p.sources[0].data.(type) {
	case *Counter:
	case *Gauge:
		w.Float = true
	case *Variable:
		w.Float = data.scalar.class == floating
		if r := data.run.Load(); r != nil {
			before.add(Total{Number: r.carried, Gaps: r.gaps})
			w.highest = (*uint64)(unsafe.Pointer(&r.highest))
		}
	default:
		return Word{}, false
	}
	if w.Float {
		w.largest = math.Float64bits(math.Inf(1))
	}
	if !w.Cumulative {
		return w, true
	}
	offset := before.minus(base.Number)
	w.offset = uint64(offset.Int)
	w.largest -= uint64(max(offset.Int, 0))
	return w, !w.Float && offset.IsInt() && before.Gaps == base.Gaps
}

// Plan returns the way to the source, or nil if the sources have changed. The
// Word itself does not lead there, and so keeps no closed library's memory alive.
func (w *Word) Plan() *WordPlan {
	if p := w.view.plan.Load(); p != nil && p.serial == w.serial {
		return (*WordPlan)(p)
	}
	return nil
}

// A WordPlan is a plan with one source.
type WordPlan plan

// Load returns the source's raw number, for Since.
//
//go:norace
func (p *WordPlan) Load() uint64 {
	if p.address != nil {
		return *p.address
	}
	return p.loadOther()
}

func (p *WordPlan) loadOther() uint64 {
	if variable, ok := p.sources[0].data.(*Variable); ok {
		return variable.scalar.Load(variable.address)
	}
	return uint64(p.sources[0].data.(*Counter).Sum())
}

// wordAddress returns where the source's number is, if it is one 64-bit word.
func (s *Source) wordAddress() *uint64 {
	switch data := s.data.(type) {
	case *Gauge:
		return (*uint64)(unsafe.Pointer(&data.bits))
	case *Variable:
		if data.scalar.size == 8 {
			return (*uint64)(data.address)
		}
	}
	return nil
}

// Since returns the bits of the event's value. It declines anything out of the
// ordinary, such as a number that is negative or seems to have fallen.
//
// Its store may race with another reader's and leave the highest reading a
// little low, which only matters if the library then zeroes the variable.
//
//go:norace
func (w *Word) Since(p *WordPlan, raw uint64) (bits uint64, ok bool) {
	if raw > w.largest {
		return 0, false
	}
	if w.highest != nil {
		if raw < *w.highest {
			return 0, false
		}
		*w.highest = raw
	}
	return raw + w.offset, w.view.plan.Load() == (*plan)(p)
}
