package registry

import (
	"cmp"
	"container/list"
	"iter"
	"maps"
	"slices"

	"github.com/sdekit/sdekit/internal/hist"
)

// minRetired is how many closed series an event keeps apart, and how many
// closed events are kept, unless there have been over half as many open at once.
const minRetired = 1024

// A retiree is what closed sources with the same labels have counted.
type retiree struct {
	labels    Labels
	start     int64
	total     Total
	histogram *hist.Histogram
	order     uint64 // of its last change
}

func (r *retiree) add(other *retiree) {
	if r.start == 0 || other.start < r.start {
		r.start = other.start
	}
	r.total.add(other.total)
	if other.histogram != nil {
		if r.histogram == nil {
			r.histogram = hist.New()
		}
		r.histogram.Add(other.histogram)
	}
}

// A retirement is all that an event keeps of its closed sources.
type retirement struct {
	series      map[string]*retiree
	family      Labels // the label names of a closed family, which is no series itself
	variables   map[uintptr]closedVariable
	peakSources int
	changes     uint64
	grave       *list.Element // in graveyard, while the event has no source
}

func (r *retirement) all() iter.Seq[*retiree] {
	if r == nil {
		return func(func(*retiree) bool) {}
	}
	return maps.Values(r.series)
}

func (e *Event) retirement() *retirement {
	if e.retired == nil {
		e.retired = &retirement{series: map[string]*retiree{}}
	}
	return e.retired
}

func (e *Event) keep(last *retiree, family bool) {
	r := e.retirement()
	if family {
		r.family = last.labels
		return
	}
	r.peakSources = max(r.peakSources, len(e.sources))
	r.fold(last.labels, last)
	if len(r.series) > max(minRetired, 2*r.peakSources) {
		e.evict()
	}
}

func (r *retirement) fold(labels Labels, last *retiree) {
	key := labels.key()
	if r.series[key] == nil {
		r.series[key] = &retiree{labels: labels}
	}
	r.changes++
	r.series[key].add(last)
	r.series[key].order = r.changes
}

// evict moves the oldest quarter of the closed series into the overflow series.
func (e *Event) evict() {
	r, overflow := e.retired, Labels{OverflowLabel}
	inUse := map[string]bool{overflow.key(): true}
	for _, s := range e.sources {
		inUse[s.labels.key()] = true
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(r.series)), func(key string) bool { return inUse[key] })
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(r.series[a].order, r.series[b].order) })
	for _, key := range keys[:min(len(keys), len(r.series)/4)] {
		old := r.series[key]
		delete(r.series, key)
		r.fold(overflow, old)
		for _, v := range e.views {
			v.noteEviction(old, overflow)
			v.dropPlan()
		}
	}
}

var (
	graveyard            list.List // of events that have only closed sources, oldest first
	openEvents, mostOpen int
)

// revive is called before an event gets its only source.
func (e *Event) revive() {
	openEvents++
	mostOpen = max(mostOpen, openEvents)
	e.leaveGraveyard()
}

// bury is called when an event has lost its last source.
func (e *Event) bury() {
	openEvents--
	e.enterGraveyard()
}

// enterGraveyard lets the totals of a closed event be forgotten in time, once no view needs them.
func (e *Event) enterGraveyard() {
	if e.retired == nil || len(e.sources) > 0 || len(e.views) > 0 {
		e.dropIfUnused()
		return
	}
	e.retired.grave = graveyard.PushBack(e)
	if graveyard.Len() > max(minRetired, 2*mostOpen) {
		oldest := graveyard.Front().Value.(*Event)
		oldest.forgetRetired()
		oldest.dropIfUnused()
	}
}

func (e *Event) leaveGraveyard() {
	if e.retired != nil && e.retired.grave != nil {
		graveyard.Remove(e.retired.grave)
		e.retired.grave = nil
	}
}

func (e *Event) forgetRetired() {
	e.leaveGraveyard()
	delete(indexes, e)
	delete(splits, e)
	forgetMemos()
	e.retired = nil
}
