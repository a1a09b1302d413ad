package hpctoolkit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/interleave"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	sampleSize = 12 // a time and a context's id
	longestRun = 1 << 60
)

// A TraceReader gives the samples of a trace.db as nested regions. It is a [trace.Reader].
type TraceReader struct {
	file    *file
	closer  io.Closer
	defs    trace.Definitions
	stacks  *stacks
	merger  interleave.Merger
	origin  uint64
	samples int64 // read so far

	unlisted, backwards int
}

// OpenTrace reads the trace of the database in a folder. The caller closes the reader.
func OpenTrace(dirs ...string) (*TraceReader, error) {
	if len(dirs) != 1 {
		return nil, fmt.Errorf("an HPCToolkit database is a whole run, so give one, not %d", len(dirs))
	}
	dir := dirs[0]
	traces, closer, err := openFile(dir, "trace.db", "trce")
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s has no trace.db; hpcrun records a trace with -t", dir)
	} else if err != nil {
		return nil, err
	}
	r, err := within(dir, func(metaDB []byte, profiles *file) (*TraceReader, error) { return readTrace(metaDB, profiles, traces) })
	if err != nil {
		return nil, errors.Join(err, closer.Close())
	}
	r.closer = closer
	return r, nil
}

func readTrace(metaDB []byte, profiles, f *file) (*TraceReader, error) {
	m, err := readMeta(metaDB, profile.NewBuilder())
	if err != nil {
		return nil, err
	}
	r := &TraceReader{file: f, defs: trace.Definitions{Frames: []trace.Frame{{}}}, origin: 1<<64 - 1}
	r.stacks = newStacks(m, &r.defs)
	head := profiles.section(0, 13)
	tuples := profiles.records(u64(head), u32(head[8:]), uint64(head[12]), 0x2c)
	places, processes := reader{file: profiles, meta: m}, map[trace.Process]int{}

	var lines []*line
	var end uint64
	head = f.section(0, 13)
	for _, record := range f.records(u64(head), u32(head[8:]), uint64(head[12]), 0x18) {
		l := &line{reader: r, location: int32(len(r.defs.Locations)), at: u64(record[8:]), end: u64(record[0x10:])}
		if u32(record) >= uint64(len(tuples)) || l.at > l.end || (l.end-l.at)%sampleSize != 0 {
			f.fail("it is damaged: line %d has no profile, or no whole samples", l.location)
			break
		}
		r.addLocation(places.location(u64(tuples[u32(record)][0x20:])), m.title, processes)
		if l.at < l.end {
			r.origin, end = min(r.origin, u64(f.record(l.at, 8))), max(end, u64(f.record(l.end-sampleSize, 8)))
			lines = append(lines, l)
		}
	}
	if err := cmp.Or(profiles.err, f.err); err != nil {
		return nil, err
	}
	if len(lines) > 0 {
		r.defs.Origin, r.defs.End = time.Unix(0, int64(r.origin)), r.since(end)
	}
	for _, l := range lines {
		l.perRead = uint64(interleave.BufferSize(len(lines))) / sampleSize
		r.merger.Add(l.more)
	}
	return r, nil
}

func (r *TraceReader) since(nanoseconds uint64) time.Duration {
	return time.Duration(min(nanoseconds-min(nanoseconds, r.origin), longestRun))
}

func (r *TraceReader) addLocation(place profile.Location, program string, processes map[trace.Process]int) {
	p := trace.Process{Host: place.Host, Program: program, Rank: int(place.Rank)}
	if _, known := processes[p]; !known {
		processes[p], r.defs.Processes = len(processes), append(r.defs.Processes, p)
	}
	l := trace.Location{Process: processes[p], Kind: trace.Thread, ID: uint64(max(place.Thread, 0))}
	if place.Stream >= 0 {
		l.Kind, l.ID = trace.GPUStream, uint64(place.Stream)
	}
	r.defs.Locations = append(r.defs.Locations, l)
}

// Definitions implements [trace.Stream].
func (r *TraceReader) Definitions() *trace.Definitions { return &r.defs }

// Close implements [trace.Reader].
func (r *TraceReader) Close() error { return r.closer.Close() }

// Next implements [trace.Stream].
func (r *TraceReader) Next() ([]trace.Event, error) {
	events, err := r.merger.Next()
	if r.file.err != nil {
		return nil, r.file.err
	}
	return events, err
}

// Status implements [trace.Stream].
func (r *TraceReader) Status() (status trace.Status) {
	if r.samples == 0 {
		status.Notes = append(status.Notes, "trace.db has no samples")
	}
	if r.unlisted > 0 {
		status.Notes = append(status.Notes, fmt.Sprintf("samples in contexts that meta.db does not list: %d", r.unlisted))
	}
	if r.backwards > 0 {
		status.Notes = append(status.Notes, fmt.Sprintf("samples moved because their times were out of order: %d", r.backwards))
	}
	return status
}

// A line is the samples of a thread or a GPU stream. Each lasts until the next.
type line struct {
	reader           *TraceReader
	location         int32
	at, end, perRead uint64
	room, unread     []byte

	time   time.Duration
	stack  int32
	events []trace.Event
}

func (l *line) more() []trace.Event {
	r := l.reader
	for l.events = l.events[:0]; len(l.events) == 0; l.unread = l.unread[sampleSize:] {
		if len(l.unread) == 0 {
			l.room = r.file.array(l.room, l.at, min(l.perRead, (l.end-l.at)/sampleSize), sampleSize)
			if l.unread, l.at = l.room, l.at+uint64(len(l.room)); len(l.room) == 0 {
				l.moveTo(noStack)
				break
			}
		}
		if at := r.since(u64(l.unread)); at < l.time || at > r.defs.End {
			r.backwards++
		} else {
			l.time = at
		}
		stack, listed := r.stacks.of(le.Uint32(l.unread[8:]))
		if r.samples++; !listed {
			r.unlisted++
		}
		l.moveTo(stack)
	}
	return l.events
}

// moveTo leaves and enters the regions in which two stacks differ.
func (l *line) moveTo(stack int32) {
	nodes := l.reader.stacks.nodes
	from, to := l.stack, stack
	// A parent is numbered before its children, so the greater of two is no ancestor of the other.
	for from != to {
		if from > to {
			l.events = append(l.events, trace.Event{Time: l.time, Location: l.location, Kind: trace.Leave, Ref: nodes[from].region})
			from = nodes[from].parent
		} else {
			to = nodes[to].parent
		}
	}
	enters := len(l.events)
	for to = stack; to != from; to = nodes[to].parent {
		l.events = append(l.events, trace.Event{Time: l.time, Location: l.location, Kind: trace.Enter, Ref: nodes[to].region})
	}
	slices.Reverse(l.events[enters:])
	l.stack = stack
}
