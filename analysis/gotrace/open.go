// Package gotrace reads the execution traces of runtime/trace and go test -trace.
//
// A goroutine is a location and its call stacks are nested regions. Blocking that another
// goroutine ends is a wait for a message from it. The runtime's own goroutines are left out.
package gotrace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const headerSize = 16

var header = regexp.MustCompile(`^go 1\.(\d{1,3}) trace\x00\x00`)

// versionOf returns the minor version of the Go that introduced a trace's format.
func versionOf(head []byte) (int, bool) {
	match := header.FindSubmatch(head)
	if match == nil {
		return 0, false
	}
	version, err := strconv.Atoi(string(match[1]))
	return version, err == nil
}

// Recognize reports whether a file that begins with head is a Go execution trace.
func Recognize(head []byte) bool {
	_, ok := versionOf(head)
	return ok
}

// A Reader is a [trace.Reader]. Only its locations grow as it is read.
type Reader struct {
	defs      trace.Definitions
	status    trace.Status
	paths     *paths
	processes []*process
	pending   []*process // those with steps left
	events    []trace.Event
	messages  uint64
}

// Open parses the traces of a run's processes, which are aligned by their wall clocks.
// What does not fit a fixed amount of memory is kept in a temporary file until Close.
func Open(paths ...string) (*Reader, error) {
	if len(paths) == 0 {
		return nil, errors.New("no trace to read")
	}
	r := &Reader{}
	r.defs.Frames = []trace.Frame{{}}
	r.defs.Metrics = []trace.Metric{{Name: "go:::" + heapMetric, Unit: "By"}}
	r.paths = newPaths(&r.defs)
	for i, path := range paths {
		p := &process{index: i}
		r.processes = append(r.processes, p)
		if err := r.parse(path, p); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		rank := i // nothing else in a trace tells processes apart
		if len(paths) == 1 {
			rank = -1
		}
		r.defs.Processes = append(r.defs.Processes, trace.Process{Program: filepath.Base(path), Rank: rank, Procs: p.usualProcs()})
	}
	r.align()
	for _, p := range r.processes {
		p.read = p.spool.steps()
		r.pending = append(r.pending, p)
		if err := r.advance(p); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

func (r *Reader) parse(path string, p *process) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := scan(file, r.paths, &p.recording); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if p.damage != nil {
		r.status.Incomplete = true
		r.note("%s is cut off or damaged after %v, and the rest is left out: %v", path, p.now.Round(time.Microsecond), p.damage)
	}
	if usual := p.usualProcs(); len(p.procs) > 1 && p.procs[usual] < p.now-p.now/20 { // testing.AllocsPerRun changes it for moments
		r.note("GOMAXPROCS changes in %s; it is taken to be %d, as it was for %.0f%% of the time", path, usual, 100*p.procs[usual].Seconds()/p.now.Seconds())
	}
	return nil
}

func (r *Reader) align() {
	r.defs.Origin = slices.MinFunc(r.processes, func(a, b *process) int { return a.origin.Compare(b.origin) }).origin
	if r.defs.Origin.IsZero() && len(r.processes) > 1 {
		r.note("traces from before Go 1.25 have no wall clock, so all are taken to start together")
	}
	for _, p := range r.processes {
		if !r.defs.Origin.IsZero() {
			p.offset = min(p.origin.Sub(r.defs.Origin), maxLength)
		}
		r.defs.End = max(r.defs.End, p.offset+p.now)
	}
}

func (r *Reader) note(format string, args ...any) {
	r.status.Notes = append(r.status.Notes, fmt.Sprintf(format, args...))
}

// Definitions implements [trace.Stream].
func (r *Reader) Definitions() *trace.Definitions { return &r.defs }

// Status implements [trace.Stream].
func (r *Reader) Status() trace.Status { return r.status }

// Close frees any temporary files.
func (r *Reader) Close() (err error) {
	for _, p := range r.processes {
		err = errors.Join(err, p.spool.close())
	}
	return err
}
