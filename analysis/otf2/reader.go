package otf2

import (
	"container/heap"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	batchSize   = 512
	allBuffers  = 32 << 20 // bytes, shared among the locations
	leastBuffer = 2 << 10
	mostBuffer  = 64 << 10
)

// A Reader merges the locations of an archive by time. It is a [trace.Reader].
type Reader struct {
	archive *archive
	defs    trace.Definitions
	active  cursors
	batch   []trace.Event

	inFlight map[channel]halves
	rounds   map[party]uint64
	lastID   uint64

	lost                uint64
	broken              int // locations
	firstBreak          error
	unknown, unbalanced int // events
	backwards           int
}

func newReader(a *archive, shifts []time.Duration) *Reader {
	r := &Reader{archive: a, defs: a.defs, inFlight: map[channel]halves{}, rounds: map[party]uint64{}}
	buffer := int64(min(max(allBuffers/len(a.sources), leastBuffer), mostBuffer))
	for i := range a.sources {
		s := &a.sources[i]
		c := &cursor{reader: r, source: s, location: int32(i), shift: shifts[a.defs.Locations[i].Process], meeting: -1}
		if c.scanner = newScanner(s.path+".evt", a.eventChunk, buffer, true); s.empty && !s.timed {
			continue
		}
		c.end = a.duration(s.last) + c.shift
		r.defs.End = max(r.defs.End, c.end)
		if c.refill() {
			r.active = append(r.active, head{c.queue[0].Time, c})
		}
	}
	heap.Init(&r.active)
	return r
}

// Definitions implements [trace.Stream].
func (r *Reader) Definitions() *trace.Definitions { return &r.defs }

// Close implements [trace.Reader]. No file stays open between calls.
func (r *Reader) Close() error { return nil }

// Next implements [trace.Stream].
func (r *Reader) Next() ([]trace.Event, error) {
	r.batch = r.batch[:0]
	for len(r.batch) < batchSize && len(r.active) > 0 {
		first := &r.active[0]
		c := first.cursor
		r.batch = append(r.batch, c.queue[c.given])
		if c.given++; c.given == len(c.queue) && !c.refill() {
			heap.Pop(&r.active)
		} else if next := c.queue[c.given].Time; next != first.time {
			first.time = next
			heap.Fix(&r.active, 0)
		}
	}
	if len(r.batch) == 0 {
		return nil, io.EOF
	}
	return r.batch, nil
}

// Status implements [trace.Stream].
func (r *Reader) Status() trace.Status {
	status := trace.Status{Incomplete: r.broken > 0, Lost: r.lost, Notes: slices.Clone(r.archive.status.Notes)}
	note := func(count int, text string) {
		if count > 0 {
			status.Notes = append(status.Notes, fmt.Sprintf("%s: %d", text, count))
		}
	}
	note(r.broken, fmt.Sprintf("%v; locations that end early", r.firstBreak))
	note(r.unknown, "events left out because they refer to something undefined")
	note(r.unbalanced, "regions that were not both entered and left")
	note(r.backwards, "events moved because their times were out of order")
	return status
}

type head struct {
	time   time.Duration // of its next event
	cursor *cursor
}

// cursors is a heap, with the earliest first.
type cursors []head

func (h *cursors) Len() int      { return len(*h) }
func (h *cursors) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *cursors) Push(x any)    { *h = append(*h, x.(head)) }

func (h *cursors) Less(i, j int) bool {
	a, b := &(*h)[i], &(*h)[j]
	return a.time < b.time || a.time == b.time && a.cursor.location < b.cursor.location
}

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
