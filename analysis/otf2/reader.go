package otf2

import (
	"fmt"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/interleave"
	"github.com/sdekit/sdekit/analysis/trace"
)

// A Reader merges the locations of an archive by time. It is a [trace.Reader].
type Reader struct {
	archive *archive
	defs    trace.Definitions
	merger  interleave.Merger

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
	buffer := interleave.BufferSize(len(a.sources))
	// Shifts must leave no more time empty at the start than there was.
	first, shifted := longestRun, 2*longestRun
	for i := range a.sources {
		if s := &a.sources[i]; s.timed {
			first, shifted = min(first, a.duration(s.first)), min(shifted, a.duration(s.first)+shifts[a.defs.Locations[i].Process])
		}
	}
	for i := range a.sources {
		s := &a.sources[i]
		c := &cursor{reader: r, source: s, location: int32(i), shift: shifts[a.defs.Locations[i].Process] + first - shifted, meeting: -1}
		if c.scanner = newScanner(s.path+".evt", a.eventChunk, buffer, true); s.empty && !s.timed {
			continue
		}
		c.end = a.duration(s.last) + c.shift
		r.defs.End = max(r.defs.End, c.end)
		r.merger.Add(c.more)
	}
	return r
}

// Definitions implements [trace.Stream].
func (r *Reader) Definitions() *trace.Definitions { return &r.defs }

// Close implements [trace.Reader]. No file stays open between calls.
func (r *Reader) Close() error { return nil }

// Next implements [trace.Stream].
func (r *Reader) Next() ([]trace.Event, error) { return r.merger.Next() }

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
	note(r.unbalanced, "enters and leaves that do not nest")
	note(r.backwards, "events moved because their times were out of order")
	return status
}
