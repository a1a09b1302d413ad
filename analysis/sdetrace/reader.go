package sdetrace

import (
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const batchSize = 512

// A Reader merges the chunks of a run's files. It is a [trace.Stream].
type Reader struct {
	window      trace.Window
	inputs      []Input
	correction  *correction
	definitions trace.Definitions
	status      trace.Status
	files       []*file
	closers     []io.Closer

	waiting []*chunk // by their start
	active  cursors
	spare   []*cursor
	exits   []exit // by time; of the files not yet finished

	guessesLeft int64 // unknown regions that may yet be inferred, or a small file could make endless events
	batch       []trace.Event
	given       bool // the batch has been returned
	err         error
}

// An exit is when a process's trace ends, and with it the regions that it has open.
type exit struct {
	time time.Duration
	file *file
}

var errGuesswork = errors.New("too much of the trace is missing to tell how its regions nest")

// Definitions implements [trace.Stream].
func (r *Reader) Definitions() *trace.Definitions { return &r.definitions }

// Status implements [trace.Stream].
func (r *Reader) Status() trace.Status {
	status := r.status
	status.Notes = slices.Clone(status.Notes)
	return status
}

// Next implements [trace.Stream].
func (r *Reader) Next() ([]trace.Event, error) {
	if r.given {
		r.batch = r.batch[:0]
	}
	r.given = true
	for len(r.batch) < batchSize && r.err == nil {
		r.step()
	}
	if len(r.batch) > 0 && (r.err == nil || errors.Is(r.err, io.EOF)) {
		return r.batch, nil
	}
	return nil, r.err
}

// step does what is earliest: open a chunk, pass on some records, or finish a file.
func (r *Reader) step() {
	if len(r.exits) == 0 {
		r.err = io.EOF
		return
	}
	nextChunk := time.Duration(math.MaxInt64)
	if len(r.waiting) > 0 {
		nextChunk = r.waiting[0].start
	}
	switch limit := min(nextChunk-1, r.exits[0].time); {
	case len(r.active) > 0 && r.active[0].time <= limit:
		r.merge(limit)
	case nextChunk <= r.exits[0].time:
		r.activate(r.waiting[0])
		r.waiting = r.waiting[1:]
	default:
		r.finish(r.exits[0])
		r.exits = r.exits[1:]
	}
}

func (r *Reader) activate(chunk *chunk) {
	if len(r.spare) == 0 {
		r.spare = append(r.spare, new(cursor))
	}
	last := len(r.spare) - 1
	c := r.spare[last]
	var more bool
	for more, r.err = c.open(chunk); more && c.time < r.definitions.Start; {
		more = c.advance()
	}
	if more {
		r.spare = r.spare[:last]
		r.active.push(c)
	}
}

func (r *Reader) merge(limit time.Duration) {
	for len(r.batch) < batchSize && len(r.active) > 0 {
		c := r.active[0]
		if c.time > limit {
			return
		}
		r.translate(c)
		if !c.advance() {
			r.active.dropFirst()
			r.spare = append(r.spare, c)
		} else if len(r.active) > 1 {
			r.active.sinkFirst()
		}
	}
}

func (r *Reader) finish(e exit) {
	for _, l := range e.file.located {
		r.settle(l, e.time, 0)
	}
}
