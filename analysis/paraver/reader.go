// Package paraver reads the traces of MPI programs that Extrae writes for Paraver.
//
// Each rank is a process with one location, whose life is the region "application".
// The file is read once, in memory that does not grow with its length.
package paraver

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/sdekit/sdekit/analysis/trace"
)

// batch is how many records are translated at a time, few enough for their events to stay in the cache.
const batch = 2048

// Options change what is read.
type Options struct {
	// Counters adds each rank's instructions and cycles as cumulative metrics.
	Counters bool
}

// Counts are the numbers of a file's records.
type Counts struct{ States, Events, Messages int64 }

// A Reader is the [trace.Reader] of a .prv file.
type Reader struct {
	path        string
	file        io.Closer
	chunks      *pipeline
	events      translator
	definitions trace.Definitions
	findings
	settled int           // the held records that can be translated
	length  time.Duration // that the header gives
	drained bool          // all of the file has been read
	err     error
}

// Open opens a .prv file, which may be gzipped. Names come from the .pcf and .row
// files beside it, if they are there. A file holds a whole run, so there must be one path.
func Open(paths ...string) (*Reader, error) { return Options{}.Open(paths...) }

// Open is like the function [Open].
func (o Options) Open(paths ...string) (*Reader, error) {
	if len(paths) != 1 {
		return nil, fmt.Errorf("a Paraver trace holds a whole run, so give one file, not %d", len(paths))
	}
	file, err := os.Open(paths[0])
	if err != nil {
		return nil, err
	}
	names, err := readLabels(paths[0])
	if err != nil {
		file.Close()
		return nil, err
	}
	return o.read(paths[0], file, names)
}

// read takes over the file.
func (o Options) read(path string, file io.ReadCloser, names labels) (*Reader, error) {
	in, err := unzip(file)
	var h *header
	if err == nil {
		h, err = readHeader(in)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := &Reader{path: path, file: file, length: h.end, findings: findings{lines: h.lines}, chunks: startPipeline(in, h, o.Counters)}
	r.events = translator{
		backlog: backlog{sending: make([]span, len(h.nodes)), regions: newRegions(names)},
		parties: h.parties, ranks: make([]rank, len(h.nodes)), rounds: map[member]uint32{},
	}
	r.define(h, names.nodes, o)
	if r.readStart(); r.err != nil {
		r.Close()
		return nil, r.err
	}
	return r, nil
}

func unzip(file io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(file, 64<<10)
	if magic, _ := in.Peek(2); string(magic) != "\x1f\x8b" {
		return in, nil
	}
	unzipped, err := gzip.NewReader(in)
	if err != nil {
		return nil, fmt.Errorf("its gzip data is damaged: %w", err)
	}
	return bufio.NewReader(unzipped), nil
}

func (r *Reader) define(h *header, hosts []string, o Options) {
	d := &r.definitions
	*d = trace.Definitions{Origin: h.origin, End: h.end, Regions: r.events.regions.all, Frames: make([]trace.Frame, 1)}
	program, _, _ := strings.Cut(filepath.Base(r.path), ".")
	for rank, node := range h.nodes {
		host := fmt.Sprint("node ", node)
		if node >= 1 && node <= len(hosts) {
			host = hosts[node-1]
		}
		d.Processes = append(d.Processes, trace.Process{Host: host, Program: program, Rank: rank, Procs: 1})
		d.Locations = append(d.Locations, trace.Location{Process: rank, Kind: trace.Thread})
	}
	if o.Counters {
		d.Metrics = []trace.Metric{{Name: "PAPI_TOT_INS", Cumulative: true}, {Name: "PAPI_TOT_CYC", Cumulative: true}}
	}
}

// readStart reads far enough to tell when the run starts, and whether every rank calls MPI_Init.
func (r *Reader) readStart() {
	var (
		t           = &r.events
		initialized = make([]bool, len(t.ranks))
		missing     = len(t.ranks)
		skipped     bool // a rank communicates without it
	)
	for seen := 0; r.err == nil && !r.drained && (seen < minBacklog || seen < maxBacklog && missing > 0 && !skipped); seen = len(t.records) {
		r.readChunk(func(records []record) {
			for _, rec := range records {
				if rec.kind != call || rec.value == 0 || initialized[rec.rank] {
					continue
				}
				if role := t.regions.all[t.regions.ofCall(rec.value)].Role; role == trace.Startup {
					initialized[rec.rank] = true
					missing--
				} else if role != trace.Wait {
					skipped = true
				}
			}
		})
	}
	for i := range t.regions.all {
		if role := &t.regions.all[i].Role; *role == trace.Startup && missing > 0 {
			*role = trace.Wait
		}
	}
	if len(t.records) > 0 && len(t.busy) == 0 {
		start := t.records[0].time
		if len(t.steps) > 0 {
			start = min(start, t.steps[0].time)
		}
		t.advance(start)
		r.definitions.Start = start
	}
}

// readChunk adds to the backlog. It shows the records to look, unless that is nil.
func (r *Reader) readChunk(look func([]record)) {
	c := r.chunks.next()
	if c.unterminated && (c.damaged > 0 || c.reach < r.length) {
		r.cutOff, c.parsed = true, parsed{} // its last number may lack digits
	}
	if r.note(c); look != nil {
		look(c.records)
	}
	r.events.add(c.records)
	for i := range c.messages {
		r.events.addMessage(&c.messages[i])
	}
	r.definitions.End = max(r.definitions.End, r.reach)
	var unreadable *os.PathError
	switch r.drained = c.err != nil; {
	case len(r.events.steps) > 2*maxMessages:
		r.err = fmt.Errorf("%s: more than %d messages are under way at line %d", r.path, maxMessages, r.lines)
	case c.err == nil, errors.Is(c.err, io.EOF):
	case errors.Is(c.err, errLongLine):
		r.err = fmt.Errorf("%s: line %d: %w", r.path, r.lines+1, c.err)
	case errors.As(c.err, &unreadable):
		r.err = c.err
	default:
		r.gzipErr = c.err
	}
	r.chunks.free <- c
}

// Next implements [trace.Stream].
func (r *Reader) Next() ([]trace.Event, error) {
	t := &r.events
	for t.out = t.out[:0]; len(t.out) == 0; {
		switch {
		case r.err != nil:
			return nil, r.err
		case r.settled > 0:
			n := min(r.settled, batch)
			t.release(n)
			r.settled -= n
		case !r.drained:
			r.readChunk(nil)
			r.settled = t.settled()
		case len(t.held()) > 0:
			r.settled = len(t.held())
		default:
			r.finish()
			r.err = io.EOF
		}
	}
	return t.out, nil
}

// finish ends the lives that the file does not.
func (r *Reader) finish() {
	t := &r.events
	var living []int32
	for i := range t.ranks {
		if k := &t.ranks[i]; k.begun && !k.ended {
			living = append(living, int32(i))
		} else if !k.begun {
			r.silent++
		}
	}
	if r.reach < r.length && len(living)+r.silent > 0 {
		r.cutOff = true
	}
	if r.cutOff || r.gzipErr != nil {
		r.definitions.End = t.now // states that reach further say nothing of the other ranks
	}
	t.advance(r.definitions.End)
	for _, location := range living {
		t.end(location, trace.Inferred)
	}
}

// Definitions implements [trace.Stream].
func (r *Reader) Definitions() *trace.Definitions { return &r.definitions }

// Counts returns how many records have been read, which is ahead of the events until io.EOF.
func (r *Reader) Counts() Counts { return r.counts }

// Close stops the reading ahead, and closes the file.
func (r *Reader) Close() error {
	if r.chunks == nil {
		return os.ErrClosed
	}
	close(r.chunks.stop)
	err := r.file.Close()
	r.chunks.running.Wait()
	if r.chunks = nil; r.err == nil {
		r.err = os.ErrClosed
	}
	return err
}
