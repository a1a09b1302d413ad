package papi

import (
	"cmp"
	"slices"

	"github.com/sdekit/sdekit/internal/hist"
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// A RegionReport is what a [RegionWatch] has seen. It can be given to [encoding/json.Marshal].
type RegionReport struct {
	// Paths has each path before those inside it, and the longest first among siblings.
	Paths []RegionTotals `json:"paths"`
	// Misuse counts regions that were ended twice, on another goroutine, by their
	// parent's End, or not before their goroutine exited. The last kind is
	// noticed late, but shows at once as Unfinished.
	Misuse int64 `json:"misuse"`
}

// RegionTotals are those of one path of nested regions. Times are in seconds,
// and cover the visits that have ended.
type RegionTotals struct {
	Path      []string `json:"path"`           // outermost first, each as LIBRARY::REGION
	Wait      bool     `json:"wait,omitempty"` // it is a Wait region, a flow or a barrier
	Visits    int64    `json:"visits"`
	Inclusive float64  `json:"inclusive"`
	Exclusive float64  `json:"exclusive"` // outside inner regions on the same goroutine

	// The time of one visit. They are invalid if there was none.
	Min    Value `json:"min"`
	Median Value `json:"median"`
	P90    Value `json:"p90"`
	P99    Value `json:"p99"`
	Max    Value `json:"max"`

	// Events are in the order named. They include inner regions and, in the
	// default scope, attached goroutines.
	Events []Value `json:"events"`

	Sent      int64 `json:"sent,omitempty"` // messages of flows, not counting inner regions
	SentBytes int64 `json:"sent_bytes,omitempty"`

	// Unfinished visits are still open, were never ended, or were ended on another goroutine.
	Unfinished int64 `json:"unfinished,omitempty"`
	// Partial says that some visits are unfinished or began before the watch, or
	// that the path lacks an enclosing region which did.
	Partial bool `json:"partial,omitempty"`
}

// Find returns the totals of a path, given from the outermost region as LIBRARY::REGION.
func (r *RegionReport) Find(path ...string) (RegionTotals, bool) {
	if i := slices.IndexFunc(r.Paths, func(t RegionTotals) bool { return slices.Equal(t.Path, path) }); i >= 0 {
		return r.Paths[i], true
	}
	return RegionTotals{}, false
}

// A reportNode is a path on its way into a report.
type reportNode struct {
	RegionTotals
	name     string
	heard    []heardSum
	children []*reportNode
}

type heardSum struct {
	registry.Number
	values *hist.Histogram
}

func (w *RegionWatch) report() *RegionReport {
	secondsPerTick := rt.SecondsPerTick()
	var root reportNode
	nodes := map[*region.Path]*reportNode{nil: &root}
	nodeOf := func(p *region.Path) *reportNode {
		if nodes[p] == nil {
			nodes[p] = &reportNode{heard: make([]heardSum, len(w.heard))}
		}
		return nodes[p]
	}
	// Children have higher ids than their parents, and were added after them.
	for id := len(w.totals) - 1; id > 0; id-- {
		if t := w.totals[id].Load(); t != nil {
			node, parent := nodeOf(t.path), nodeOf(t.path.Parent)
			node.readTimes(t, secondsPerTick)
			node.addHeard(t)
			node.Events = w.evaluate(node, t)
			parent.adopt(node)
		}
	}
	return &RegionReport{Paths: root.appendBelow([]RegionTotals{}), Misuse: w.misuse.Load()}
}

func (n *reportNode) readTimes(t *pathTotals, secondsPerTick float64) {
	inner, durations := t.inner.Sum(), hist.New()
	t.durations.AddTo(durations)
	n.name, n.Wait = t.path.Name().String(), t.path.Name().Kind != region.Work
	n.Visits = int64(durations.Count)
	n.Inclusive, n.Exclusive = durations.Sum*secondsPerTick, (durations.Sum-float64(inner))*secondsPerTick
	n.Sent, n.SentBytes = t.sent.Sum(), t.sentBytes.Sum()
	n.Unfinished = t.entered.Sum() - n.Visits
	n.Partial = n.Unfinished > 0 || t.partial.Load()
	quantile := func(q float64) Value {
		result := registry.HistogramStatistic(durations, nil, registry.Statistic{Kind: registry.StatQuantile, Quantile: q})
		if result.Err != nil {
			return InvalidValue(result.Err)
		}
		result.Float *= secondsPerTick
		return valueOf(&result)
	}
	n.Min, n.Median, n.P90, n.P99, n.Max = quantile(0), quantile(0.5), quantile(0.9), quantile(0.99), quantile(1)
}

func (n *reportNode) addHeard(t *pathTotals) {
	for i := range t.heard {
		own := heardSum{registry.Number{Int: t.heard[i].whole.Sum(), Float: t.heard[i].float.SumFloat()}, hist.New()}
		t.heard[i].values.AddTo(own.values)
		n.heard[i].add(own)
	}
}

func (sum *heardSum) add(other heardSum) {
	if sum.values == nil {
		sum.values = hist.New()
	}
	sum.Number = sum.Plus(other.Number)
	sum.values.Add(other.values)
}

func (n *reportNode) adopt(child *reportNode) {
	n.children = append(n.children, child)
	for i := range n.heard {
		n.heard[i].add(child.heard[i])
	}
	child.heard = nil
}

func (w *RegionWatch) evaluate(n *reportNode, t *pathTotals) []Value {
	terms := make([]Value, len(w.terms))
	for i, h := range w.heard {
		terms[h.term] = n.heard[i].value(w.terms[h.term], h.view)
	}
	for i, v := range t.read.read() {
		terms[w.read.terms[i]] = v
	}
	values := make([]Value, len(w.columns))
	for i := range values {
		values[i] = w.columns[i].evaluate(terms)
	}
	return values
}

func (sum *heardSum) value(name Name, view *registry.View) Value {
	spec := view.Spec()
	result := registry.Result{Number: sum.Number, Cumulative: true}
	switch {
	case spec == nil:
		result.Err = registry.ErrUndeclared
	case !view.Pushed():
		return InvalidValue(errNotAdditive(name))
	default:
		result.Err = spec.CheckStatistic(name.statistic())
	}
	if result.Err == nil && spec.Form == registry.FormRecorder {
		result = registry.HistogramStatistic(sum.values, nil, name.statistic())
	}
	if result.Err != nil {
		return invalidEvent(name, result.Err)
	}
	result.Incomplete = view.Lossy()
	return valueOf(&result)
}

func (n *reportNode) appendBelow(paths []RegionTotals) []RegionTotals {
	slices.SortFunc(n.children, func(a, b *reportNode) int {
		return cmp.Or(cmp.Compare(b.Inclusive, a.Inclusive), cmp.Compare(a.name, b.name))
	})
	for _, child := range n.children {
		child.Path = append(slices.Clip(n.Path), child.name)
		paths = child.appendBelow(append(paths, child.RegionTotals))
	}
	return paths
}
