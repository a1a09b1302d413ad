package otf2

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

var errChanged = errors.New("the trace changed between two readings")

// A visit is a location's stay in a collective.
type visit struct {
	*round
	empty bool
}

// encode stores the records for e.
func (w *writer) encode(l *location, e *trace.Event) {
	w.startReceives(l, e)
	switch f := w.fields[:0]; e.Kind {
	case trace.Enter:
		w.store(l, e.Time, enterEvent, f.ints(int(e.Ref)))
		w.beginCollective(l, e)
	case trace.Leave:
		w.endCollective(l, e)
		w.store(l, e.Time, leaveEvent, f.ints(int(e.Ref)))
	case trace.Send, trace.Receive:
		w.message(l, e)
	case trace.Post:
		w.posted++
		w.receives[exchange{e.Ref, e.ID}] = postRequest(w.posted)
	case trace.Sent:
		if request, started := w.sends[exchange{e.Ref, e.ID}]; started {
			delete(w.sends, exchange{e.Ref, e.ID})
			w.store(l, e.Time, completeSendEvent, f.numbers(request))
		}
	case trace.Value:
		w.store(l, e.Time, metricEvent, f.ints(int(e.Ref)).bytes(1, doubleType).numbers(math.Float64bits(e.Float())))
	case trace.Sample:
		const wholeStack = 1 // as the distance unwound, for a stack that owes nothing to the last
		w.store(l, e.Time, sampleEvent, f.ints(int(e.Size), w.depth(int(e.Size))+wholeStack, int(e.Ref)))
	case trace.Gap:
		w.store(l, e.Time, parameterEvent, f.numbers(lostParameter, uint64(e.Size)))
	}
}

func (w *writer) depth(frame int) (depth int) {
	for ; frame != 0; frame = w.defs.Frames[frame].Caller {
		depth++
	}
	return depth
}

// startReceives stores the requests that were posted before e. One at the very time
// of a call's entry or exit goes inside the call.
func (w *writer) startReceives(l *location, e *trace.Event) {
	inside := e.Kind == trace.Post || e.Kind == trace.Leave && w.defs.Regions[e.Ref].Role == trace.Flow
	for ; len(l.posts) > 0 && (l.posts[0].time < e.Time || l.posts[0].time == e.Time && inside); l.posts = l.posts[1:] {
		w.store(l, max(l.posts[0].time, l.time), startReceiveEvent, w.fields[:0].numbers(l.posts[0].request))
	}
}

func (w *writer) message(l *location, e *trace.Event) {
	if len(w.halves) == 0 {
		w.err = errChanged
		return
	}
	h, key := w.halves[0], exchange{e.Ref, e.ID}
	w.halves = w.halves[1:]
	request, posted := w.receives[key]
	kind, unmatched := byte(sendEvent), uint64(unmatchedSendParameter)
	if e.Kind == trace.Receive {
		kind, unmatched = receiveEvent, unmatchedReceiveParameter
		delete(w.receives, key)
	}
	if h.peer < 0 {
		w.store(l, e.Time, parameterEvent, w.fields[:0].numbers(unmatched, e.ID))
		return
	}
	f := w.fields[:0].ints(int(h.peer), w.flows[e.Ref]).numbers(e.ID&math.MaxInt32, uint64(h.bytes))
	if e.Kind == trace.Receive && posted {
		kind, f = completeReceiveEvent, f.numbers(request)
	} else if e.Kind == trace.Send && e.Flags&trace.Awaited != 0 {
		w.sends[key] = sendRequest(l.events)
		kind, f = startSendEvent, f.numbers(w.sends[key])
	}
	w.store(l, e.Time, kind, f)
}

func (w *writer) beginCollective(l *location, e *trace.Event) {
	if !isCollective(w.defs.Regions[e.Ref].Role) {
		return
	} else if len(w.rounds) == 0 {
		w.err = errChanged
		return
	}
	r := w.rounds[0]
	if w.rounds, l.visits = w.rounds[1:], append(l.visits, visit{r, e.Flags&trace.Empty != 0}); r.group >= 0 {
		w.store(l, e.Time, beginCollectiveEvent, w.fields[:0])
	}
}

func (w *writer) endCollective(l *location, e *trace.Event) {
	region := &w.defs.Regions[e.Ref]
	if !isCollective(region.Role) || len(l.visits) == 0 {
		return
	}
	v := l.visits[len(l.visits)-1]
	if l.visits = l.visits[:len(l.visits)-1]; v.group < 0 {
		return
	}
	f := w.fields[:0].bytes(operation(region)).ints(len(w.flows) + v.group)
	if rank, has := slices.BinarySearch(v.members, v.root); has {
		f = f.ints(rank)
	} else {
		f = f.bytes(undefined)
	}
	// A stream says only whether any bytes are received.
	received := 1
	if v.empty || region.Role == trace.Barrier {
		received = 0
	}
	w.store(l, e.Time, endCollectiveEvent, f.ints(0, received))
}

// store appends a record to a location's file. The writer keeps its first error.
func (w *writer) store(l *location, at time.Duration, kind byte, f fields) {
	const timestampSize = 9
	if w.fields = f; bareEvents>>kind&1 != 0 {
		w.record = append(append(w.record[:0], kind), f...)
	} else {
		w.record = appendRecord(w.record[:0], kind, f)
	}
	if w.err == nil && !l.fits(timestampSize+len(w.record)) {
		w.err, l.time = l.nextChunk(), -1
	}
	if at != l.time {
		l.unsaved, l.time = binary.LittleEndian.AppendUint64(append(l.unsaved, timestamp), uint64(at)), at
	}
	l.unsaved = append(l.unsaved, w.record...)
	l.events++
	if w.unsaved += timestampSize + len(w.record); w.unsaved < maxUnsaved {
		return
	}
	w.unsaved = 0
	for _, l := range w.locations {
		if len(l.unsaved) > 0 && w.err == nil {
			w.err = l.save()
		}
	}
}
