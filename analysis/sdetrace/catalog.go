package sdetrace

import (
	"fmt"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/tracefile"
)

const unknownRegion = 0

// A catalog merges the files' definitions into the run's.
type catalog struct {
	*trace.Definitions
	regions map[string]int32
	metrics map[trace.Metric]int32
	frames  map[trace.Frame]int32
}

func newCatalog(d *trace.Definitions) *catalog {
	d.Regions = []trace.Region{unknownRegion: {Name: "(unknown)", Role: trace.Unknown}}
	d.Frames = []trace.Frame{{}}
	return &catalog{d, map[string]int32{}, map[trace.Metric]int32{}, map[trace.Frame]int32{}}
}

var roles = map[tracefile.Role]trace.Role{
	tracefile.Wait: trace.Wait, tracefile.Receive: trace.Flow, tracefile.Barrier: trace.Barrier, tracefile.Tracer: trace.Tracer,
}

func (c *catalog) add(f *file, definition tracefile.Definition) {
	switch d := definition.(type) {
	case tracefile.Process:
		f.process = trace.Process{Host: d.Host, Program: d.Program, PID: int(d.PID), Rank: int(d.Rank), Procs: int(d.Procs)}
	case tracefile.Clock:
		f.clock.add(d)
	case tracefile.Region:
		r := trace.Region{Library: d.Library, Name: d.Name, Role: roles[d.Role]}
		for _, label := range d.Labels {
			r.Labels = append(r.Labels, trace.Label(label))
		}
		f.number(&f.regions, d.ID, intern(c.regions, &c.Regions, fmt.Sprintf("%#v", r), r))
	case tracefile.Metric:
		m := trace.Metric{Name: d.Name, Unit: d.Unit, Cumulative: d.Cumulative}
		f.number(&f.metrics, d.ID, intern(c.metrics, &c.Metrics, m, m))
	case tracefile.Frame:
		frame := trace.Frame{Caller: int(lookUp(f.frames, d.Caller)), Function: d.Function, File: d.File, Line: int(d.Line)}
		f.number(&f.frames, d.ID, intern(c.frames, &c.Frames, frame, frame))
	case tracefile.Goroutine:
		f.names[d.ID] = d.Name
	case tracefile.Loss:
		f.lost += d.Events
	case tracefile.Begin:
		f.begin = d.Ticks
	case tracefile.End:
		f.ended = &d
	case tracefile.Heartbeat:
		f.end = max(f.end, d.Ticks)
	case tracefile.Scale:
		if metric := lookUp(f.metrics, d.Metric); metric >= 0 && d.Factor >= 0 {
			f.scales[metric] = d.Factor
		}
	}
}

func intern[K comparable, V any](indexes map[K]int32, all *[]V, key K, value V) int32 {
	index, ok := indexes[key]
	if !ok {
		index = int32(len(*all))
		indexes[key], *all = index, append(*all, value)
	}
	return index
}

// number enters an id in a table. Ids count up from 1, so one that is past the
// file's size is damage, and those that are skipped were in a damaged chunk.
func (f *file) number(table *[]int32, id uint64, index int32) {
	if id == 0 || id > uint64(f.Size) {
		f.incomplete("a definition has the impossible number %d", id)
		return
	}
	for uint64(len(*table)) <= id {
		*table = append(*table, (*table)[0])
	}
	(*table)[id] = index
}

// lookUp gives a table's first entry for an id that is not defined.
func lookUp(table []int32, id uint64) int32 {
	if id < uint64(len(table)) {
		return table[id]
	}
	return table[0]
}
