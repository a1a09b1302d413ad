package pprof

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sdekit/sdekit/analysis/profile"
)

// Write writes some metrics of s, or all if none is given, as a compressed profile.
// Locations become labels, and loops and lines the line numbers of their functions.
func Write(w io.Writer, s profile.Source, metrics ...int) error {
	shape := s.Shape()
	metrics = shape.OrAll(metrics)
	if len(metrics) == 0 {
		return errors.New("the profile has no metric")
	}
	z := gzip.NewWriter(w)
	e := &encoder{out: bufio.NewWriterSize(z, 1<<16), indexes: map[string]uint64{}}
	e.text("")
	cells, err := e.addTypes(s, metrics)
	if err != nil {
		return err
	}
	e.addRun(shape)
	if err := e.addSamples(shape, cells, len(metrics)); err != nil {
		return err
	}
	for _, text := range e.strings {
		e.emit(fieldString, []byte(text))
	}
	return cmp.Or(e.out.Flush(), z.Close())
}

// An encoder writes a profile as it goes, as google/pprof would need all its stacks in memory.
type encoder struct {
	out     *bufio.Writer // which keeps the first error
	strings []string
	indexes map[string]uint64
}

func (e *encoder) text(s string) uint64 {
	i, known := e.indexes[s]
	if !known {
		i = uint64(len(e.strings))
		e.indexes[s], e.strings = i, append(e.strings, s)
	}
	return i
}

func (e *encoder) emit(field protowire.Number, body []byte) {
	_, _ = e.out.Write(appendBytes(e.out.AvailableBuffer(), field, body))
}

func (e *encoder) emitNumber(field protowire.Number, x uint64) {
	_, _ = e.out.Write(appendNumber(e.out.AvailableBuffer(), field, x))
}

// A cell is one value of a sample.
type cell struct {
	node             profile.Node
	location, column int32
	value            float64 // in the unit that is written
}

// addTypes returns the metrics' values in the order of their samples.
func (e *encoder) addTypes(s profile.Source, metrics []int) (cells []cell, err error) {
	shape := s.Shape()
	for column, metric := range metrics {
		m, first := shape.Metrics[metric], len(cells)
		var size float64
		var fractional bool
		err := s.Scan(profile.Selection{Metric: metric}, func(b *profile.Block) error {
			for i, x := range b.Self {
				if x != 0 {
					cells = append(cells, cell{b.Node, b.Locations[i], int32(column), x})
					size, fractional = size+math.Abs(x), fractional || x != math.Trunc(x)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		unit, scale := wholeUnit(m.Unit, size, fractional)
		if !(size*scale < largestTotal) {
			return nil, fmt.Errorf("%s adds up to %g, which pprof's whole numbers cannot hold", m.Name, size)
		}
		for i := range cells[first:] {
			cells[first+i].value *= scale
		}
		valueType := record{typeName: e.text(m.Name), typeUnit: e.text(unit)}.encode()
		e.emit(fieldSampleType, valueType)
		if column == 0 {
			e.emit(fieldPeriodType, valueType) // pprof compares no profiles without one
		}
		if metric == shape.Default {
			e.emitNumber(fieldDefaultType, e.text(m.Name))
		}
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Or(int(a.node-b.node), int(a.location-b.location)) })
	return cells, nil
}

const largestTotal = 1 << 62

// wholeUnit is the inverse of baseUnit, for values whose sizes add up to total.
func wholeUnit(unit string, total float64, fractional bool) (name string, scale float64) {
	switch {
	case unit == "s" && total*1e9 < largestTotal:
		return "nanoseconds", 1e9
	case unit == "s":
		return "microseconds", 1e6
	case unit == "By":
		return "bytes", 1
	case !fractional || total*1e6 >= largestTotal:
		return cmp.Or(unit, "count"), 1
	case unit == "":
		return "millionths", 1e6
	}
	return "micro" + unit, 1e6
}

func (e *encoder) addRun(shape *profile.Shape) {
	if start, err := time.Parse(time.RFC3339Nano, shape.Metadata[keyStart]); err == nil {
		e.emitNumber(fieldTime, uint64(start.UnixNano()))
	}
	if seconds, err := strconv.ParseFloat(shape.Metadata[keyDuration], 64); err == nil {
		e.emitNumber(fieldDuration, uint64(int64(math.Round(seconds*1e9))))
	}
	for _, note := range shape.Notes {
		e.emitNumber(fieldComment, e.text(note))
	}
}

func (e *encoder) addSamples(shape *profile.Shape, cells []cell, columns int) error {
	labels := make([][]byte, len(shape.Locations))
	for i, l := range shape.Locations {
		labels[i] = e.encodeLabels(l)
	}
	steps, sums := e.addCode(shape.Tree), make([]float64, columns)
	var stack, values, sample []byte
	for i, c := range cells {
		if i == 0 || c.node != cells[i-1].node {
			stack = stack[:0]
			for n, depth := c.node, 1; n != profile.Root; n, depth = steps[n].caller, depth+1 {
				if stack = protowire.AppendVarint(stack, uint64(steps[n].address)); depth > MaxDepth {
					return errTooDeep
				}
			}
		}
		sums[c.column] += c.value
		if i+1 < len(cells) && cells[i+1].node == c.node && cells[i+1].location == c.location {
			continue
		}
		values = values[:0]
		for _, x := range sums {
			values = protowire.AppendVarint(values, uint64(int64(math.Round(x))))
		}
		clear(sums)
		sample = appendBytes(appendBytes(sample[:0], sampleLocations, stack), sampleValues, values)
		e.emit(fieldSample, append(sample, labels[c.location]...))
	}
	return nil
}

func (e *encoder) encodeLabels(l profile.Location) (encoded []byte) {
	texts := [len(labelNames)]string{host: l.Host, worker: l.Name}
	for level, id := range numberedLevels(&l) {
		if id != nil && *id != profile.None {
			texts[level] = strconv.FormatInt(*id, 10)
		}
		if texts[level] != "" {
			encoded = appendBytes(encoded, sampleLabel, record{labelKey: e.text(labelNames[level]), labelText: e.text(texts[level])}.encode())
		}
	}
	return encoded
}
