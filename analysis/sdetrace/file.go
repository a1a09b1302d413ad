package sdetrace

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// maxNotes bounds the notes of a file that is damaged all over.
const maxNotes = 10

// A file is one process's input, with what its definitions say.
type file struct {
	Input
	status *trace.Status
	notes  int

	index      int // of its process
	process    trace.Process
	clock      clock
	chunks     []chunk
	begin, end int64 // in ticks; begin is 0 unless a ring overwrote something
	ended      *tracefile.End
	lost       uint64
	scales     map[int32]float64 // of samples' weights, by the run's metric

	// These give the run's index for each of the file's numbers.
	regions, metrics, frames []int32
	names                    map[uint64]string

	locations map[locationKey]*location
	located   []*location // the same, in order of appearance
}

// A chunk is where to find some events.
type chunk struct {
	tracefile.Header
	offset int64
	file   *file
	start  time.Duration
}

func (f *file) note(format string, args ...any) {
	if f.notes++; f.notes <= maxNotes {
		f.status.Notes = append(f.status.Notes, f.Name+": "+fmt.Sprintf(format, args...))
	}
}

func (f *file) incomplete(format string, args ...any) {
	f.status.Incomplete = true
	f.note(format, args...)
}

func (f *file) readAt(room []byte, offset int64, size int) ([]byte, error) {
	room = slices.Grow(room[:0], size)[:size]
	if n, err := f.Data.ReadAt(room, offset); n < size {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return nil, err
	}
	return room, nil
}

// load reads and verifies a chunk's summary, and its body if asked. It reports
// whether they are sound; an error is the input's own.
func (c *chunk) load(room *[]byte, withBody bool) (sound bool, err error) {
	size := int(c.SummarySize)
	if withBody {
		size += int(c.BodySize)
	}
	if *room, err = c.file.readAt(*room, c.offset+tracefile.HeaderSize, size); err != nil {
		return false, fmt.Errorf("%s: %w", c.file.Name, err)
	}
	return c.sound(c.Check(*room)), nil
}

func (c *chunk) sound(err error) bool {
	if err != nil {
		c.file.incomplete("the chunk at byte %d is damaged", c.offset)
	}
	return err == nil
}

// scan reads the definitions, and lists the chunks of events.
func (f *file) scan(catalog *catalog) error {
	room, err := f.readAt(nil, 0, int(min(f.Size, int64(tracefile.FileHeaderSize))))
	if err != nil {
		return err
	}
	if err := tracefile.CheckFileHeader(room); err != nil {
		return err
	}
	f.process.Rank = -1
	f.regions, f.metrics, f.frames = []int32{unknownRegion}, []int32{-1}, []int32{0}
	f.names, f.locations = map[uint64]string{}, map[locationKey]*location{}
	f.scales = map[int32]float64{}

	c := chunk{file: f, offset: int64(tracefile.FileHeaderSize)}
	for ; f.ended == nil && f.Size-c.offset >= tracefile.HeaderSize; c.offset += int64(c.Size()) {
		if room, err = f.readAt(room, c.offset, tracefile.HeaderSize); err != nil {
			return err
		}
		if c.Header, err = tracefile.ParseHeader(room); !c.sound(err) || int64(c.Size()) > f.Size-c.offset {
			break
		}
		if err := f.take(c, &room, catalog); err != nil {
			return err
		}
	}
	f.judgeScales(catalog.Metrics)
	return f.judge(c.offset)
}

// judgeScales notes the samples whose weights are estimates, and keeps the scales of those alone.
func (f *file) judgeScales(metrics []trace.Metric) {
	for _, metric := range slices.Sorted(maps.Keys(f.scales)) {
		switch factor, name := f.scales[metric], metrics[metric].Name; {
		case factor == 1:
			delete(f.scales, metric)
		case math.IsInf(factor, 1):
			delete(f.scales, metric)
			f.note("%s was not sampled: it never had a turn on a hardware counter", name)
		default:
			f.note("samples of %s are scaled by %.4g to match its count, which is an estimate if it took turns on a hardware counter", name, factor)
		}
	}
}

func (f *file) take(c chunk, room *[]byte, catalog *catalog) error {
	switch c.Kind {
	case tracefile.EventsChunk:
		f.chunks, f.end = append(f.chunks, c), max(f.end, c.End)
	case tracefile.DefinitionsChunk:
		if sound, err := c.load(room, true); !sound {
			return err
		}
		if definitions, err := tracefile.ParseDefinitions((*room)[c.SummarySize:]); c.sound(err) {
			for _, d := range definitions {
				catalog.add(f, d)
			}
		}
	default:
		if c.Flags&tracefile.Essential != 0 {
			return fmt.Errorf("it has a chunk of kind %d, which needs a newer version of this program", c.Kind)
		}
	}
	return nil
}

// judge notes what is missing from a file that could be followed up to an offset.
func (f *file) judge(offset int64) error {
	switch {
	case len(f.clock.points) == 0:
		return errors.New("cut off or damaged before its first events")
	case f.ended == nil:
		f.incomplete("it breaks off at byte %d of %d, as when its program dies or is still running", offset, f.Size)
	case f.ended.Chunks != uint64(len(f.chunks)):
		f.incomplete("it has %d chunks of events, but %d were written", len(f.chunks), f.ended.Chunks)
	case offset < f.Size:
		f.incomplete("%d bytes after its end were not read", f.Size-offset)
	}
	if f.ended != nil {
		f.end = f.ended.Ticks
	}
	if f.lost > 0 {
		f.status.Lost += f.lost
		f.note("the tracer dropped %d events because its writer fell behind", f.lost)
	}
	return nil
}
