package traceprofile

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
)

// measured adds up samples and counters.
type measured struct {
	samples map[place]float64
	growths map[place]*growth
}

// A place has a metric and a frame of the trace, and a location of the profile.
type place struct{ metric, location, frame int32 }

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.metric, q.metric), cmp.Compare(p.location, q.location), cmp.Compare(p.frame, q.frame))
}

type growth struct {
	first, last float64
	inexact     bool
}

func (r *reader) measure(e *trace.Event, location int32) {
	switch x, p := e.Float(), (place{metric: e.Ref, location: location}); {
	case math.IsNaN(x - x):
	case e.Kind == trace.Sample:
		p.frame = int32(e.Size)
		r.samples[p] += x
	case r.defs.Metrics[e.Ref].Cumulative:
		g := r.growths[p]
		if g == nil {
			g = &growth{first: x}
			r.growths[p] = g
		}
		g.last, g.inexact = x, g.inexact || e.Flags&trace.Inexact != 0
	}
}

func (r *reader) addMeasured() {
	hasRegions, sampled := r.Tree.Len() > 1, map[string]bool{}
	nodes := make([]profile.Node, len(r.defs.Frames))
	for i, p := range slices.SortedFunc(maps.Keys(r.samples), place.compare) {
		metric := r.add(p, r.stack(int(p.frame), nodes), r.samples[p])
		if sampled[r.Metrics[metric].Name] = true; i == 0 && !hasRegions {
			r.Default = metric
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(r.growths), place.compare) {
		if g, name := r.growths[p], r.defs.Metrics[p.metric].Name; !sampled[name] {
			r.add(p, profile.Root, g.last-g.first)
			if note := "some readings of " + name + " are estimates"; g.inexact && !slices.Contains(r.Notes, note) {
				r.Notes = append(r.Notes, note)
			}
		}
	}
}

func (r *reader) add(p place, node profile.Node, x float64) (metric int) {
	m := profile.Metric{Name: r.defs.Metrics[p.metric].Name, Unit: r.defs.Metrics[p.metric].Unit}
	if m.Unit == "ns" {
		m.Unit, x = "s", x/1e9
	}
	metric = r.AddMetric(m)
	r.Add(metric, node, p.location, x)
	return metric
}

// stack returns the context of a sampled frame, and keeps it in nodes.
func (r *reader) stack(frame int, nodes []profile.Node) profile.Node {
	if frame == 0 {
		return profile.Root
	}
	var missing []int
	for f := frame; f != 0 && nodes[f] == profile.Root; f = r.defs.Frames[f].Caller {
		missing = append(missing, f)
	}
	for _, i := range slices.Backward(missing) {
		f := r.defs.Frames[i]
		nodes[i] = r.Tree.Child(nodes[f.Caller], r.Tree.Intern(profile.Frame{Name: f.Function, File: f.File, Line: int32(f.Line)}))
	}
	return nodes[frame]
}
