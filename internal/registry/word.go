package registry

import "unsafe"

// A Word is a shortcut for Read and Since on the commonest pull event, a single
// 64-bit integer. It holds for one baseline, until the event's sources change.
type Word struct {
	address    *int64
	highest    *int64 // of the variable's run
	offset     int64
	view       *View
	plan       *plan
	Cumulative bool
}

// Word returns the shortcut from base, if the view has one.
func (v *View) Word(base *Reading) (Word, bool) {
	p := v.currentPlan()
	if len(p.sources) != 1 || p.spec != base.spec || base.Err != nil || unsafe.Sizeof(p) < 8 {
		return Word{}, false
	}
	variable, ok := p.sources[0].data.(*Variable)
	if !ok || variable.scalar.size != 8 || variable.scalar.float || variable.scalar.duration {
		return Word{}, false
	}
	w := Word{address: (*int64)(variable.address), view: v, plan: p}
	r := variable.run.Load()
	if r == nil {
		return w, true
	}
	before := p.retired.total
	before.add(Total{Number: r.carried.minus(base.Number), Gaps: r.gaps})
	w.highest, w.offset, w.Cumulative = (*int64)(unsafe.Pointer(&r.highest)), before.Int, true
	return w, before.IsInt() && before.Gaps == base.Gaps
}

// Read declines anything out of the ordinary, such as a value that fell or might be a large unsigned one.
//
// Its store may race with another reader's and leave the highest reading a
// little low, which only matters if the library then zeroes the variable.
//
//go:norace
func (w *Word) Read() (int64, bool) {
	var highest int64
	if w.Cumulative {
		highest = *w.highest
	}
	n := *w.address
	if n < highest || n < 0 {
		return 0, false
	}
	if w.Cumulative {
		*w.highest = n
	}
	return n + w.offset, w.view.plan.Load() == w.plan
}
