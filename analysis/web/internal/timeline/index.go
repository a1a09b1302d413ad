package timeline

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// An index holds a trace in 12 bytes for each Enter and Leave. It does not change once it is read.
type index struct {
	*trace.Definitions
	notes    []string
	contexts []context // the first is outside all regions
	lives    []life    // by location
	rows     []row
	messages []message // by their first time
	tracks   []*track
	names    []string // short ones; the first is for time outside all regions
	nameOf   []int32  // by region
}

// A context is a path of nested regions.
type context struct {
	parent, region int32
	child          int32 // the one entered last, which a loop enters again
	waits          bool
}

// A life is a location's steps: from times[i] it is in contexts[i], up to the next time or its end.
type life struct {
	times    []time.Duration
	contexts []int32
	end      time.Duration
	row      int32
}

func (l *life) step(at time.Duration, context int32) {
	if last := len(l.times) - 1; last >= 0 && l.times[last] == at {
		l.contexts[last] = context
		return
	}
	if len(l.times) == cap(l.times) { // append grows too slowly for millions
		l.times, l.contexts = doubled(l.times), doubled(l.contexts)
	}
	l.times, l.contexts = append(l.times, at), append(l.contexts, context)
}

// doubled leaves the new half untouched, where slices.Grow would clear it.
func doubled[T any](s []T) []T { return append(make([]T, 0, max(4, 2*len(s))), s...) }

// steps returns the indexes between which are the steps that touch an interval.
func (l *life) steps(from, to time.Duration) (first, limit int) {
	first, _ = slices.BinarySearch(l.times, from+1)
	limit, _ = slices.BinarySearch(l.times, to)
	return max(0, first-1), limit
}

// cut returns the part of a step that is in an interval.
func (l *life) cut(step int, from, to time.Duration) (_, _ time.Duration) {
	end := l.end
	if step+1 < len(l.times) {
		end = l.times[step+1]
	}
	return max(from, l.times[step]), min(to, end)
}

type indexer struct {
	*index
	children map[[2]int32]int32
	trackOf  map[[2]int]*track
	halves   trace.Matcher[half]
}

func read(s trace.Stream) (*index, error) {
	x := indexer{
		index:    &index{Definitions: s.Definitions(), contexts: []context{{region: -1}}},
		children: map[[2]int32]int32{}, trackOf: map[[2]int]*track{},
	}
	for {
		events, err := s.Next()
		x.lives = append(x.lives, make([]life, len(x.Locations)-len(x.lives))...)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for i := range events {
			x.take(&events[i])
		}
	}
	defined := *x.Definitions // a copy, which does not keep the reader's memory
	x.Definitions, x.notes = &defined, s.Status().Notes
	for i := range x.lives {
		x.End = max(x.End, x.lives[i].end)
	}
	x.End = max(x.End, x.Start+1)
	x.nameRegions()
	x.arrangeRows()
	x.sortMessages()
	slices.SortFunc(x.tracks, func(a, b *track) int { return cmp.Or(a.process-b.process, a.metric-b.metric) })
	return x.index, nil
}

func (x *indexer) take(e *trace.Event) {
	l := &x.lives[e.Location]
	if l.times == nil {
		l.step(e.Time, 0)
	}
	l.end = e.Time
	switch at := l.contexts[len(l.contexts)-1]; e.Kind {
	case trace.Enter:
		l.step(e.Time, x.enter(at, e.Ref))
	case trace.Leave:
		l.step(e.Time, x.contexts[at].parent)
	case trace.Send, trace.Receive:
		x.pair(e)
	case trace.Value:
		x.measure(e)
	}
}

func (x *indexer) enter(parent, region int32) int32 {
	child := x.contexts[parent].child
	if x.contexts[child].region == region {
		return child
	}
	if child = x.children[[2]int32{parent, region}]; child == 0 {
		child = int32(len(x.contexts))
		x.children[[2]int32{parent, region}] = child
		x.contexts = append(x.contexts, context{parent: parent, region: region, waits: x.Regions[region].Role != trace.Work})
	}
	x.contexts[parent].child = child
	return child
}

func (x *index) nameRegions() {
	x.names = []string{"(outside regions)"}
	known := map[string]int32{}
	for _, region := range x.Regions {
		name := region.ShortName()
		if known[name] == 0 {
			known[name] = int32(len(x.names))
			x.names = append(x.names, name)
		}
		x.nameOf = append(x.nameOf, known[name])
	}
}
