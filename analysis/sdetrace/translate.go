package sdetrace

import (
	"math"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/tracefile"
)

type locationKey struct {
	kind trace.LocationKind
	id   uint64
}

// A location is the reader's state for one of the model's.
type location struct {
	id    uint64
	index int32
	open  []int32 // regions, outermost first
}

func (r *Reader) locate(f *file, key locationKey) *location {
	if key.id == 0 {
		key.kind = trace.WholeProcess
	}
	l := f.locations[key]
	if l == nil {
		l = &location{id: key.id, index: int32(len(r.definitions.Locations))}
		f.locations[key], f.located = l, append(f.located, l)
		d := trace.Location{Process: f.index, Kind: key.kind, ID: key.id}
		if key.kind == trace.Goroutine {
			d.Name = f.names[key.id]
		}
		r.definitions.Locations = append(r.definitions.Locations, d)
	}
	return l
}

// emit adds an event to the batch, field by field, which is quicker than a copy.
func (r *Reader) emit(l *location, at time.Duration, kind trace.Kind, ref int32) *trace.Event {
	n := len(r.batch)
	if n == cap(r.batch) {
		r.batch = slices.Grow(r.batch, batchSize)
	}
	r.batch = r.batch[:n+1]
	e := &r.batch[n]
	e.Time, e.ID, e.Size, e.Location, e.Ref, e.Kind, e.Flags = at, 0, 0, l.index, ref, kind, 0
	return e
}

func (r *Reader) enter(l *location, at time.Duration, region int32) *trace.Event {
	l.open = append(l.open, region)
	e := r.emit(l, at, trace.Enter, region)
	if region == unknownRegion {
		e.Flags = trace.Inferred
	}
	return e
}

func (r *Reader) leave(l *location, at time.Duration) *trace.Event {
	top := len(l.open) - 1
	region := l.open[top]
	l.open = l.open[:top]
	return r.emit(l, at, trace.Leave, region)
}

// settle infers the events that bring a location to a depth.
func (r *Reader) settle(l *location, at time.Duration, depth int) {
	for len(l.open) > depth {
		r.leave(l, at).Flags = trace.Inferred
	}
	if r.guessesLeft -= int64(depth - len(l.open)); r.guessesLeft < 0 {
		r.err = errGuesswork
		depth = min(depth, len(l.open)+1) // enough for the caller to finish its record
	}
	for len(l.open) < depth {
		r.enter(l, at, unknownRegion)
	}
}

// translate adds the events that the cursor's record stands for.
func (r *Reader) translate(c *cursor) {
	f, fields := c.chunk.file, &c.Fields
	if c.Kind == tracefile.Sample {
		r.sample(f, c.time, fields)
		return
	}
	l := c.location
	if l == nil || l.id != c.Goroutine {
		l = r.locate(f, locationKey{trace.Goroutine, c.Goroutine})
		c.location = l
	}
	if len(l.open) != c.Depth {
		r.settle(l, c.time, c.Depth)
	}
	switch c.Kind {
	case tracefile.Enter:
		r.enter(l, c.time, lookUp(f.regions, fields[0]))
	case tracefile.Leave:
		r.leave(l, c.time)
	case tracefile.EnterBarrier:
		e := r.enter(l, c.time, lookUp(f.regions, fields[0]))
		e.ID, e.Size = fields[1], int64(fields[2])
	case tracefile.LeaveWith:
		r.emit(l, c.time, trace.Receive, l.open[len(l.open)-1]).ID = fields[0]
		r.leave(l, c.time)
	case tracefile.LeaveLate:
		r.leave(l, c.time).Flags = trace.Inferred
	case tracefile.Send:
		e := r.emit(l, c.time, trace.Send, lookUp(f.regions, fields[0]))
		e.ID, e.Size = fields[1], int64(fields[2])
	case tracefile.Gap:
		e := r.emit(l, c.time, trace.Gap, 0)
		since := f.clock.at(c.Time - int64(min(fields[1], uint64(c.Time))))
		e.Size, e.ID = int64(fields[0]), uint64(c.time-since)
	case tracefile.Value:
		if metric := lookUp(f.metrics, fields[0]); metric >= 0 {
			setValue(r.emit(l, c.time, trace.Value, metric), fields[1], fields[2])
		}
	}
}

func setValue(e *trace.Event, flags, value uint64) {
	switch {
	case flags&tracefile.ValueInvalid != 0:
		e.ID = math.Float64bits(math.NaN())
	case flags&tracefile.ValueIsFloat != 0:
		e.ID = math.Float64bits(tracefile.ToFloat(value))
	default:
		e.Size, e.Flags = tracefile.ToSigned(value), trace.Whole
	}
	if flags&tracefile.ValueInexact != 0 {
		e.Flags |= trace.Inexact
	}
}

// sample puts a sample on its goroutine if that is known, or else on its thread.
func (r *Reader) sample(f *file, at time.Duration, fields *[tracefile.MaxFields]uint64) {
	metric, key := lookUp(f.metrics, fields[0]), locationKey{trace.Goroutine, fields[3]}
	if key.id == 0 {
		key = locationKey{trace.Thread, fields[4]}
	}
	if metric >= 0 {
		e := r.emit(r.locate(f, key), at, trace.Sample, metric)
		e.Size, e.ID = int64(lookUp(f.frames, fields[1])), math.Float64bits(tracefile.ToFloat(fields[2]))
		if factor, scaled := f.scales[metric]; scaled {
			e.ID, e.Flags = math.Float64bits(e.Float()*factor), trace.Inexact
		}
	}
}
