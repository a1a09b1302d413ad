package registry

import (
	"math"
	"sync/atomic"
	"unsafe"
)

// A Word is a shortcut for Read and Since on an event with one source: a
// counter, a gauge, or a variable other than a cumulative float or a duration.
type Word struct {
	address *uint64 // nil if the number is not one 64-bit word
	highest *uint64 // of a cumulative variable's run
	largest uint64  // bits above it are negative or NaN, or would wrap
	offset  uint64
	plan    *plan

	Cumulative, Float bool
}

// Words are the shortcuts from one baseline. They go when any of their events'
// sources change, and so keep no closed library's memory alive.
type Words struct{ list atomic.Pointer[[]Word] }

// List returns the words, or nil. What they read holds only if List then returns the same.
func (w *Words) List() *[]Word { return w.list.Load() }

// Find makes words for as many of the first views as have one, in place of those that the views had.
func (w *Words) Find(views []*View, bases []Reading) {
	var list []Word
	for i, v := range views {
		word, ok := v.word(&bases[i])
		if !ok {
			break
		}
		list = append(list, word)
	}
	if list == nil {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	for i := range list {
		if views[i].plan.Load() != list[i].plan {
			return
		}
		views[i].setWords(w)
	}
	w.list.Store(&list)
}

func (v *View) setWords(w *Words) {
	if v.words != nil {
		v.words.list.Store(nil)
	}
	v.words = w
}

func (v *View) word(base *Reading) (Word, bool) {
	p := v.currentPlan()
	if len(p.sources) != 1 || p.spec != base.spec || p.spec.duration || p.lossy || base.Err != nil || unsafe.Sizeof(p) < 8 {
		return Word{}, false
	}
	w := Word{largest: math.MaxInt64, plan: p, Cumulative: p.spec.Cumulative}
	before := p.retired.total
	switch data := p.sources[0].data.(type) {
	case *Counter:
	case *Gauge:
		w.address, w.Float = (*uint64)(unsafe.Pointer(&data.bits)), true
	case *Variable:
		if w.Float = data.scalar.class == floating; data.scalar.size == 8 {
			w.address = (*uint64)(data.address)
		}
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

// Load returns the source's raw number, for Since.
//
//go:norace
func (w *Word) Load() uint64 {
	if w.address != nil {
		return *w.address
	}
	return w.loadOther()
}

func (w *Word) loadOther() uint64 {
	if variable, ok := w.plan.sources[0].data.(*Variable); ok {
		return variable.scalar.Load(variable.address)
	}
	return uint64(w.plan.sources[0].data.(*Counter).Sum())
}

// Since returns the bits of the event's value. It declines anything out of the
// ordinary, such as a number that is negative or seems to have fallen.
//
// Its store may race with another reader's and leave the highest reading a
// little low, which only matters if the library then zeroes the variable.
//
//go:norace
func (w *Word) Since(raw uint64) (bits uint64, ok bool) {
	if raw > w.largest {
		return 0, false
	}
	if w.highest != nil {
		if raw < *w.highest {
			return 0, false
		}
		*w.highest = raw
	}
	return raw + w.offset, true
}
