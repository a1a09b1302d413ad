package papi

import (
	"cmp"
	"context"
	"fmt"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/sdekit/sdekit/internal/collect"
	"github.com/sdekit/sdekit/internal/hist"
	"github.com/sdekit/sdekit/internal/registry"
)

// A Metric is an event with all its series.
type Metric struct {
	Event
	Points []Point // sorted by labels
}

// A Point is all that one series has counted.
type Point struct {
	Labels    []Label // sorted, without empty ones
	Start     time.Time
	Value     Value      // for an event that is read by statistic, its :CNT
	Histogram *Histogram // of a Recorder

	collections *[]registry.Collection // few points have any, and a pointer keeps the others small
}

// An Entry is a key of a CountingSet, and how often it is present.
type Entry struct {
	Key   any
	Count int64
}

// Top returns the n most frequent keys of a CountingSet's series as they are
// now, most frequent first, and nil for any other event. Ties are broken arbitrarily.
func (p *Point) Top(n int) (entries []Entry) {
	if p.collections == nil {
		return nil
	}
	for _, entry := range collect.Top(*p.collections, n) {
		entries = append(entries, Entry(entry))
	}
	return entries
}

// A Histogram is a Recorder's values in the exponential buckets of OpenTelemetry.
type Histogram struct {
	Count         uint64
	Sum, Min, Max float64 // Min and Max are NaN if Count is 0
	NotFinite     uint64  // NaNs and infinities, which nothing else here includes
	Fractional    uint64  // grows when values that are not whole are recorded, though not by one each

	Scale              int     // each power of two has 2^Scale buckets
	ZeroThreshold      float64 // magnitudes up to this are in ZeroCount
	ZeroCount          uint64
	Positive, Negative []Bucket // sorted by index, without empty ones
}

// A Bucket counts the magnitudes in (base^Index, base^(Index+1)], where base is
// 2^(2^-Scale). Magnitudes above 2^128 are all in the bucket that starts there.
type Bucket struct {
	Index int32
	Count uint64
}

var processStart = time.Now()

// Snapshot reads every series of the sde and go events that match any of the
// patterns, or of all if there is none. A pattern is an event's name, or has *
// for any text, and may end in a selector. Kernel events count only while an
// [EventSet] runs, so they have no snapshot.
//
// It waits for libraries' callbacks until ctx ends, and for a second at most.
// One that panics or is late spoils only its own values, and a late one is not
// called again until it has returned.
func Snapshot(ctx context.Context, patterns ...string) ([]Metric, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	wanted, err := parseSelections(patterns)
	if err != nil {
		return nil, err
	}
	plan := registry.Memo(fmt.Sprintf("%q", patterns), func() *snapshotPlan { return planSnapshot(wanted) })
	return plan.appendMetrics(ctx, snapshotRuntime(wanted)), nil
}

func parseSelections(lists []string) (*selection, error) {
	wanted := newSelection(lists)
	for _, p := range wanted.patterns {
		if err := p.checkForSnapshot(); err != nil {
			return nil, err
		}
	}
	return wanted, nil
}

func (p *pattern) checkForSnapshot() error {
	switch {
	case p.err != nil:
		return p.err
	case !p.mayMatch("sde") && !p.mayMatch("go"):
		return &EventError{Event: p.text, Err: ErrUnsupported, Reason: "only sde and go events have a snapshot", Remedy: "count it with an EventSet"}
	case p.name.Statistic != "":
		return &EventError{Event: p.text, Err: ErrBadName, Reason: "a snapshot has whole events", Remedy: "leave out the statistic"}
	case p.isGlob || p.name.Optional:
	case p.name.Component == "sde":
		view, err := openDeclared(p.name)
		if err != nil {
			return err
		}
		view.Close()
	case len(Events(p.text)) == 0:
		return withSuggestion(&EventError{Event: p.text, Err: ErrUnknownEvent})
	}
	return nil
}

func snapshotRuntime(wanted *selection) (all []Metric) {
	if !slices.ContainsFunc(wanted.patterns, func(p *pattern) bool { return p.mayMatch("go") }) {
		return nil
	}
	var samples []metrics.Sample
	for _, d := range metrics.All() {
		if event := describeMetric(d); wanted.selectors("go", event.Name) != nil {
			all, samples = append(all, Metric{Event: event}), append(samples, metrics.Sample{Name: d.Name})
		}
	}
	if len(samples) == 0 {
		return nil
	}
	metrics.Read(samples)
	for i, sample := range samples {
		term := runtimeTerm{name: Name{Component: "go", Event: sample.Name}, kind: all[i].Kind}
		value := term.since(sample.Value, metrics.Value{})
		if metricLags(sample.Name) {
			value.marks |= Approximate
		}
		(&column{origin: &origin{event: all[i].Name}}).stamp(&value)
		all[i].Points = []Point{{Start: processStart, Value: value}}
	}
	return all
}

// A snapshotPlan is what stays the same from one snapshot of sde events to the next.
type snapshotPlan struct {
	events         []snapshotEvent
	layout         *registry.Layout
	points, labels int
}

type snapshotEvent struct {
	Event
	term   sdeTerm
	column column
}

func planSnapshot(wanted *selection) *snapshotPlan {
	var plan snapshotPlan
	var requests []registry.Request
	for _, d := range registry.Describe() {
		event := describeSDE(d)
		if selectors := wanted.selectors("sde", event.Name); selectors != nil {
			term := sdeTerm{name: Name{Component: "sde", Library: d.Library, Event: d.Name}}
			if !d.Form.Scalar() {
				term.stat.Kind = registry.StatCount
			}
			plan.events = append(plan.events, snapshotEvent{event, term, column{origin: &origin{event: event.Name}}})
			requests = append(requests, registry.Request{Description: d, Selectors: selectors})
		}
	}
	plan.layout = registry.NewLayout(requests)
	plan.points, plan.labels = plan.layout.Size()
	return &plan
}

// appendMetrics cuts all points from one array, and all labels from another.
func (p *snapshotPlan) appendMetrics(ctx context.Context, all []Metric) []Metric {
	first := len(all)
	all = slices.Grow(all, len(p.events))
	for i := range p.events {
		m := Metric{Event: p.events[i].Event}
		m.Labels = slices.Clone(m.Labels)
		all = append(all, m)
	}
	points, labels := make([]Point, 0, p.points), make([]Label, 0, p.labels)
	var beginning registry.Reading
	p.layout.Read(ctx, func(i int, from *registry.Point) {
		for _, label := range from.Labels {
			labels = append(labels, Label(label))
		}
		event, m := &p.events[i], &all[first+i]
		points = slices.Grow(points, 1)[:len(points)+1]
		to := &points[len(points)-1] // filled in place, which is much faster than copying
		to.Labels, to.Start, to.Value = tail(labels, len(from.Labels)), from.Start, event.term.value(&from.Reading, &beginning)
		if collections := from.Collections(); collections != nil {
			to.collections = new(collections)
		}
		event.column.stamp(&to.Value)
		if h := from.Histogram(); h != nil {
			to.Histogram = exportHistogram(h)
		}
		m.Points = tail(points, len(m.Points)+1)
	})
	return all
}

// tail returns the last n elements, in a slice that appending to will copy.
func tail[T any](all []T, n int) []T { return slices.Clip(all[len(all)-n:]) }

func exportHistogram(h *hist.Histogram) *Histogram {
	out := &Histogram{Count: h.Count, Sum: h.Sum, Min: h.Min, Max: h.Max, NotFinite: h.NotFinite, Fractional: h.Fractional, Scale: hist.Scale, ZeroThreshold: hist.ZeroThreshold}
	if h.Count == 0 {
		out.Min, out.Max = Value{}.Float(), Value{}.Float()
	}
	for b := range h.Buckets() {
		switch {
		case b.Sign > 0:
			out.Positive = append(out.Positive, Bucket{b.Index, b.Count})
		case b.Sign < 0:
			out.Negative = append(out.Negative, Bucket{b.Index, b.Count})
		default:
			out.ZeroCount += b.Count
		}
	}
	slices.SortFunc(out.Negative, func(a, b Bucket) int { return cmp.Compare(a.Index, b.Index) })
	return out
}
