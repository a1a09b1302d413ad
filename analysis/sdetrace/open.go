// Package sdetrace reads the files of package tracer as a [trace.Stream].
//
// A file that is cut off or damaged gives the events of its whole chunks, and a
// status that says so. Memory follows the locations, plus 64 bytes for each
// chunk of some thousand events.
package sdetrace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/skew"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// Extension is the customary end of a trace's name.
const Extension = ".sdetrace"

// Recognize reports whether a file that begins with these bytes is a trace. It needs 12.
func Recognize(head []byte) bool { return bytes.HasPrefix(head, []byte(tracefile.Magic)) }

// An Input is one process's trace.
type Input struct {
	Name string // for messages
	Data io.ReaderAt
	Size int64
}

// Open reads a window of the run whose processes wrote these files. The caller closes the reader.
func Open(window trace.Window, paths ...string) (r *Reader, err error) {
	var inputs []Input
	var files []io.Closer
	defer func() {
		if err != nil {
			_ = closeAll(files) // they were only read
		}
	}()
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
		info, err := f.Stat()
		if err != nil {
			return nil, err
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s: not a regular file", path)
		}
		inputs = append(inputs, Input{path, f, info.Size()})
	}
	if r, err = NewReader(window, inputs...); err == nil {
		r.closers = files
	}
	return r, err
}

// Again returns a reader of the same events, though the files may have grown. It
// works until r is closed.
func (r *Reader) Again() (*Reader, error) { return newReader(r.window, r.inputs, r.correction) }

// Close closes the files that [Open] opened.
func (r *Reader) Close() error { return closeAll(r.closers) }

func closeAll(files []io.Closer) (err error) {
	for _, f := range files {
		err = errors.Join(err, f.Close())
	}
	return err
}

// NewReader reads a window of the run whose processes wrote these inputs. They are
// aligned by their wall clocks, and then shifted if a message would arrive before it is sent,
// which takes a first reading of them all. The run starts with the earliest.
func NewReader(window trace.Window, inputs ...Input) (*Reader, error) {
	if len(inputs) == 0 {
		return nil, errors.New("no trace to read")
	} else if err := window.Check(); err != nil {
		return nil, err
	}
	return newReader(window, inputs, nil)
}

// A correction is the shift of each process, and the notes that say so.
type correction struct {
	shifts []time.Duration
	notes  []string
}

// newReader finds the correction unless it is given.
func newReader(window trace.Window, inputs []Input, known *correction) (*Reader, error) {
	r := &Reader{window: window, inputs: slices.Clone(inputs), guessesLeft: tracefile.MaxDepth}
	catalog := newCatalog(&r.definitions)
	for _, input := range inputs {
		f := &file{Input: input, status: &r.status}
		if err := f.scan(catalog); err != nil {
			return nil, fmt.Errorf("%s: %w", input.Name, err)
		}
		r.files = append(r.files, f)
		r.guessesLeft += f.Size
	}
	slices.SortStableFunc(r.files, func(a, b *file) int { return cmp.Compare(a.process.Rank, b.process.Rank) })
	for i, f := range r.files {
		f.index, r.definitions.Processes = i, append(r.definitions.Processes, f.process)
	}
	if known == nil {
		none := &correction{shifts: make([]time.Duration, len(inputs))}
		shifts, notes, err := skew.Find(&r.definitions, func() (trace.Stream, error) { return newReader(trace.Window{}, inputs, none) })
		if err != nil {
			return nil, err
		}
		known = &correction{shifts, notes}
	}
	r.correction, r.status.Notes = known, append(r.status.Notes, known.notes...)
	if err := r.align(); err != nil {
		return nil, err
	}
	if err := r.seek(window); err != nil {
		return nil, err
	}
	return r, nil
}

// align puts all the files on the clock of the one that started first.
func (r *Reader) align() error {
	defs := &r.definitions
	began := func(f *file) int64 { return f.clock.wall + int64(r.correction.shifts[f.index]) }
	origin := began(slices.MinFunc(r.files, func(a, b *file) int { return cmp.Compare(began(a), began(b)) }))
	defs.Origin = time.Unix(0, origin)
	for _, f := range r.files {
		if f.clock.offset = time.Duration(began(f) - origin); f.clock.offset < 0 || f.clock.offset > longestRun {
			return fmt.Errorf("%s: its clock is decades from the others'", f.Name)
		}
		defs.End = max(defs.End, f.clock.at(f.end))
		if f.begin > 0 {
			defs.Start = max(defs.Start, f.clock.at(f.begin)+1)
			f.note("a flight recorder's, which has overwritten the run's first %v", f.clock.at(f.begin).Round(time.Microsecond))
		}
	}
	return nil
}
