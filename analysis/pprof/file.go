package pprof

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A file is a profile with its samples still encoded, as they can come before what they refer to.
type file struct {
	types, mappings, functions []record
	locations                  [][]byte
	strings                    []string
	comments                   []uint64
	numbers                    [fieldDocURL]uint64 // by field
	chunks                     [][]byte            // of whole records, among which are the samples
	samples, entries, size     int
	err                        error // the first bad reference to a string
}

var errTooManyEntries = fmt.Errorf("it has more than %d names, functions and addresses", maxEntries)

// readFile reads in chunks, as one buffer would be copied again and again while it grew.
func readFile(r io.Reader) (*file, error) {
	const usualChunk = 1 << 20
	f, in := new(file), &io.LimitedReader{R: r, N: MaxBytes + 1}
	var rest []byte // the start of a record
	for ended := false; !ended; {
		chunk := bytes.NewBuffer(make([]byte, 0, min(f.size, usualChunk)+2*len(rest)+8*bytes.MinRead))
		chunk.Write(rest)
		n, err := io.CopyN(chunk, in, int64(chunk.Available()-bytes.MinRead))
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return nil, err
		} else if f.size += int(n); f.size > MaxBytes {
			return nil, errTooLarge
		}
		if rest, err = f.parse(chunk.Bytes()); err != nil {
			return nil, err
		}
	}
	switch {
	case len(rest) > 0:
		return nil, errCutShort
	case len(f.strings) == 0 || f.strings[0] != "":
		return nil, errors.New("its table of names is missing, so it is cut short or no profile")
	case len(f.types) == 0:
		return nil, errors.New("it has no sample type")
	case len(f.types) > maxMetrics:
		return nil, fmt.Errorf("it has more than %d sample types", maxMetrics)
	}
	return f, nil
}

// parse takes a chunk's whole records, and returns what follows them.
func (f *file) parse(chunk []byte) (rest []byte, err error) {
	m := message{rest: chunk}
	for rest = chunk; m.next(); rest = m.rest {
		if m.field == fieldSample {
			f.samples++
		} else if err := f.add(&m); err != nil {
			return nil, err
		}
	}
	if m.err != nil && !errors.Is(m.err, errCutShort) {
		return nil, m.err
	}
	f.chunks = append(f.chunks, chunk[:len(chunk)-len(rest)])
	return rest, nil
}

func (f *file) add(m *message) error {
	if f.entries++; f.entries > maxEntries {
		return errTooManyEntries
	}
	switch m.field {
	case fieldSampleType:
		return addRecord(&f.types, m.bytes)
	case fieldMapping:
		return addRecord(&f.mappings, m.bytes)
	case fieldFunction:
		return addRecord(&f.functions, m.bytes)
	case fieldLocation:
		f.locations = append(f.locations, m.bytes)
	case fieldString:
		f.strings = append(f.strings, string(m.bytes))
	case fieldComment:
		f.comments = m.appendNumbers(f.comments)
	case fieldDropFrames, fieldKeepFrames, fieldTime, fieldDuration, fieldDefaultType:
		if m.field == fieldTime && f.numbers[fieldTime] != 0 {
			return errors.New("it is several profiles joined end to end; give them as separate files")
		}
		f.numbers[m.field] = m.value
	}
	return m.err
}

func addRecord(table *[]record, b []byte) error {
	r, err := parseRecord(b)
	*table = append(*table, r)
	return err
}

func (f *file) text(index uint64) string {
	if index < uint64(len(f.strings)) {
		return f.strings[index]
	}
	if f.err == nil {
		f.err = fmt.Errorf("it refers to name %d and has only %d, so it is cut short or damaged", index, len(f.strings))
	}
	return ""
}

// addMetrics returns what to divide each metric's values by.
func (f *file) addMetrics(b *profile.Builder) (divisors []float64) {
	stated, lastTime := -1, -1
	for i, t := range f.types {
		name := f.text(t[typeName])
		if stated < 0 && name != "" && name == f.text(f.numbers[fieldDefaultType]) {
			stated = i
		}
		for slices.ContainsFunc(b.Metrics, func(m profile.Metric) bool { return m.Name == name }) || name == "" {
			name += fmt.Sprint("#", i+1)
		}
		unit, divisor := baseUnit(f.text(t[typeUnit]))
		if unit == "s" {
			lastTime = i
		}
		b.AddMetric(profile.Metric{Name: name, Unit: unit})
		divisors = append(divisors, divisor)
	}
	b.Default = cmp.Or(stated+1, lastTime+1, len(f.types)) - 1
	return divisors
}

// baseUnit returns the model's unit for one of pprof's, and how many of the latter make one.
func baseUnit(unit string) (string, float64) {
	switch strings.ToLower(unit) {
	case "nanoseconds", "nanosecond", "ns":
		return "s", 1e9
	case "microseconds", "microsecond", "us", "µs":
		return "s", 1e6
	case "milliseconds", "millisecond", "ms":
		return "s", 1e3
	case "seconds", "second", "sec", "s":
		return "s", 1
	case "minutes", "minute":
		return "s", 1.0 / 60
	case "hours", "hour":
		return "s", 1.0 / 3600
	case "bytes", "byte":
		return "By", 1
	case "kilobytes", "kb":
		return "By", 1.0 / (1 << 10)
	case "megabytes", "mb":
		return "By", 1.0 / (1 << 20)
	case "count":
		return "", 1
	case "millionths":
		return "", 1e6
	}
	if whole, ok := strings.CutPrefix(unit, "micro"); ok {
		return whole, 1e6
	}
	return unit, 1
}

// The metadata that pprof has fields for.
const (
	keyStart    = "start"
	keyDuration = "duration" // in seconds
)

func (f *file) describeRun(b *profile.Builder) {
	if ns := int64(f.numbers[fieldTime]); ns != 0 {
		b.Metadata[keyStart] = time.Unix(0, ns).UTC().Format(time.RFC3339Nano)
	}
	if ns := int64(f.numbers[fieldDuration]); ns != 0 {
		b.Metadata[keyDuration] = strconv.FormatFloat(float64(ns)/1e9, 'f', -1, 64)
	}
	for _, comment := range f.comments {
		b.Notes = append(b.Notes, f.text(comment))
	}
}
