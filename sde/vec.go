package sde

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sdekit/sdekit/internal/labelmap"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

const defaultVecLimit = 10_000

// A CounterVec is a counter for each combination of some labels' values.
//
// A Vec has 10,000 combinations at most, or its [Limit]. Further ones share one
// series with the label sde_overflow=true, as do calls with the wrong number of
// values or with a value over 4096 bytes. All three are counted as misuse.
type CounterVec struct{ family }

// A GaugeVec is a gauge for each combination of labels, with the limits of a [CounterVec].
type GaugeVec struct{ family }

// A RecorderVec is a recorder for each combination of labels, with the limits of a [CounterVec].
type RecorderVec struct{ family }

// CounterVec declares a counter with labels.
func (lib *Library) CounterVec(name string, labels []string, options ...Option) *CounterVec {
	if lib.absent() {
		return nil
	}
	v := new(CounterVec)
	v.declare(lib, eventSettings(name, registry.FormCounter, limitOption, options), labels)
	return v
}

// GaugeVec declares a gauge with labels. It has a total only with [Combine].
func (lib *Library) GaugeVec(name string, labels []string, options ...Option) *GaugeVec {
	if lib.absent() {
		return nil
	}
	v := new(GaugeVec)
	v.declare(lib, eventSettings(name, registry.FormGauge, limitOption, options), labels)
	return v
}

// RecorderVec declares a recorder with labels.
func (lib *Library) RecorderVec(name string, labels []string, options ...Option) *RecorderVec {
	if lib.absent() {
		return nil
	}
	v := new(RecorderVec)
	v.declare(lib, eventSettings(name, registry.FormRecorder, limitOption, options), labels)
	return v
}

// With returns the counter for the labels' values, in the order declared. It may be kept.
func (v *CounterVec) With(values ...string) *Counter {
	if !rt.Enabled {
		return nil
	}
	return (*Counter)((*family)(unsafe.Pointer(v)).with(values))
}

// With returns the gauge for the labels' values, in the order declared. It may be kept.
func (v *GaugeVec) With(values ...string) *Gauge {
	if !rt.Enabled {
		return nil
	}
	return (*Gauge)((*family)(unsafe.Pointer(v)).with(values))
}

// With returns the recorder for the labels' values, in the order declared. It may be kept.
func (v *RecorderVec) With(values ...string) *Recorder {
	if !rt.Enabled {
		return nil
	}
	return (*Recorder)((*family)(unsafe.Pointer(v)).with(values))
}

// A family is the series of a Vec. Its handles are of the type that its form says.
type family struct {
	handles labelmap.Map
	source  registry.Source
	events  *registry.Library
	form    registry.Form
	fixed   registry.Labels
	names   []string

	adding   sync.Mutex
	room     atomic.Int64
	overflow func() unsafe.Pointer
}

func (f *family) declare(lib *Library, s settings, names []string) {
	f.events, f.form, f.fixed, f.names = lib.events, s.Form, s.Labels, slices.Clone(names)
	f.room.Store(int64(cmp.Or(s.limit, defaultVecLimit)))
	f.overflow = sync.OnceValue(func() unsafe.Pointer { return f.newSeries(f.fixed.With(registry.OverflowLabel)) })
	s.Labels = f.labels(make([]string, len(names)))
	lib.events.Declare(s.Declaration, &f.source)
}

func (f *family) labels(values []string) registry.Labels {
	labels := slices.Clone(f.fixed)
	for i, name := range f.names {
		labels = append(labels, registry.Label{Name: name, Value: values[i]})
	}
	return labels
}

func (f *family) with(values []string) unsafe.Pointer {
	if f == nil {
		return nil
	}
	if handle := f.handles.Find(values); handle != nil {
		return handle
	}
	return f.add(values)
}

func (f *family) add(values []string) unsafe.Pointer {
	if f.events == nil {
		return nil
	}
	if len(values) != len(f.names) || slices.ContainsFunc(values, func(v string) bool { return len(v) > registry.MaxTextBytes }) {
		f.source.Misuse(registry.BadLabels)
		return f.overflow()
	}
	if f.room.Load() > 0 {
		f.adding.Lock()
		defer f.adding.Unlock()
	}
	hasRoom := f.room.Load() > 0
	if handle := f.handles.Find(values); handle != nil {
		return handle
	}
	if !hasRoom {
		f.source.Misuse(registry.OverLimit)
		return f.overflow()
	}
	kept := labelmap.Clone(values)
	handle := f.newSeries(f.labels(kept))
	f.handles.Insert(kept, handle)
	f.room.Add(-1)
	return handle
}

func (f *family) newSeries(labels registry.Labels) (handle unsafe.Pointer) {
	var source *registry.Source
	switch f.form {
	case registry.FormCounter:
		c := new(Counter)
		handle, source = unsafe.Pointer(c), c.impl.Init()
	case registry.FormGauge:
		g := new(Gauge)
		handle, source = unsafe.Pointer(g), g.impl.Init()
	default:
		r := new(Recorder)
		handle, source = unsafe.Pointer(r), r.impl.Init()
	}
	f.events.Extend(&f.source, source, labels)
	return handle
}
