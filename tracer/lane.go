package tracer

import (
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
	"github.com/sdekit/sdekit/papi"
)

// A lane is what a tracer knows of one goroutine, which alone uses it.
type lane struct {
	rt.Track  // with no Tape, the next record states the depth afresh
	goroutine uint64

	lost      uint64 // events dropped since the latest record
	lostSince int64
	hidden    int // regions open whose enter was dropped

	muted  bool // it is doing a tracer's own work
	values []papi.Value
}

// advance accounts for a record and returns its time. A goroutine's times rise
// strictly, which is how a reader orders its records across buffers.
func (l *lane) advance(head tracefile.Head, time int64) int64 {
	l.Time = max(time, l.Time+1)
	l.Depth += head.Nesting()
	return l.Time
}

func (t *Tracer) acquireLane() *lane {
	l := t.lanes.Acquire()
	if l.goroutine == 0 {
		l.goroutine = rt.GoroutineID()
		l.muted = isOwn(l.goroutine)
		if name := region.GoroutineName(); name != "" {
			t.catalog.name(l.goroutine, name)
		}
	}
	return l
}

func (t *Tracer) releaseLane(l *lane) {
	if l.Depth == 0 && l.lost == 0 && l.hidden == 0 && !l.muted {
		t.lanes.Release(l)
	}
}

// record adds an event of the calling goroutine to the trace.
func (t *Tracer) record(head tracefile.Head, time int64, fields ...uint64) {
	l := t.acquireLane()
	if l.muted {
		return
	}
	if head.Nesting() < 0 && t.boundaries != nil {
		t.boundaries.recordOn(l, time)
	}
	t.recordOn(l, head, time, fields...)
	if head.Nesting() > 0 && t.boundaries != nil {
		t.boundaries.recordOn(l, time)
	}
	t.releaseLane(l)
}

func (t *Tracer) recordOn(l *lane, head tracefile.Head, time int64, fields ...uint64) {
	if t.closeGap(l, time) && t.put(l, head, time, fields...) {
		return
	}
	if l.lost++; l.lost == 1 {
		l.lostSince = max(time, l.Time)
	}
	l.Tape = nil
	if nesting := head.Nesting(); l.hidden+nesting >= 0 {
		l.hidden += nesting
	} else {
		l.Depth--
	}
	t.catalog.lose(time)
}

// closeGap records what the goroutine lost, if anything, and enters the regions
// that it entered meanwhile, as unknown ones.
func (t *Tracer) closeGap(l *lane, time int64) bool {
	if l.lost > 0 {
		if !t.put(l, tracefile.Gap.Head(), time, l.lost, uint64(max(time-l.lostSince, 0))) {
			return false
		}
		l.lost = 0
	}
	for ; l.hidden > 0; l.hidden-- {
		if !t.put(l, tracefile.EnterHead(0), time) {
			return false
		}
	}
	return true
}

// put appends a record, making room if need be, and reports whether it could.
// A full buffer is encoded here: with every P busy, nobody else would get to it.
func (t *Tracer) put(l *lane, head tracefile.Head, time int64, fields ...uint64) bool {
	var w waiter
	for {
		b := t.buffers.Pin()
		ok := b.tryAppend(l, head, time, fields)
		rt.Unpin()
		if ok {
			return true
		}
		if !b.vacate(&t.queue) && !w.waitToVacate(t, l, b) {
			return false
		}
	}
}
