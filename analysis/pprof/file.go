package pprof

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A file is all of a profile but its samples, which can come before what they refer to.
type file struct {
	types, mappings, functions []record
	locations                  [][]byte
	strings                    []string
	comments                   []uint64
	numbers                    [fieldDocURL]uint64 // by field
	samples                    int
	err                        error // the first bad reference to a string
}

var errTooManyEntries = fmt.Errorf("it has more than %d names, functions and addresses", maxEntries)

func parseFile(data []byte) (*file, error) {
	f, m := new(file), message{rest: data}
	tables := map[int]*[]record{fieldSampleType: &f.types, fieldMapping: &f.mappings, fieldFunction: &f.functions}
	for entries := 0; m.next(); {
		switch m.field {
		case fieldSample:
			f.samples++
			continue
		case fieldSampleType, fieldMapping, fieldFunction:
			r, err := parseRecord(m.bytes)
			if err != nil {
				return nil, err
			}
			table := tables[int(m.field)]
			*table = append(*table, r)
		case fieldLocation:
			f.locations = append(f.locations, m.bytes)
		case fieldString:
			f.strings = append(f.strings, string(m.bytes))
		case fieldComment:
			f.comments = m.appendNumbers(f.comments)
		case fieldDropFrames, fieldKeepFrames, fieldTime, fieldDuration, fieldDefaultType:
			if m.field == fieldTime && f.numbers[fieldTime] != 0 {
				return nil, errors.New("it is several profiles joined end to end; give them as separate files")
			}
			f.numbers[m.field] = m.value
		}
		if entries++; entries > maxEntries {
			return nil, errTooManyEntries
		}
	}
	switch {
	case m.err != nil:
		return nil, m.err
	case len(f.strings) == 0 || f.strings[0] != "":
		return nil, errors.New("its table of names is missing, so it is cut short or no profile")
	case len(f.types) == 0:
		return nil, errors.New("it has no sample type")
	case len(f.types) > maxMetrics:
		return nil, fmt.Errorf("it has more than %d sample types", maxMetrics)
	}
	return f, nil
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
