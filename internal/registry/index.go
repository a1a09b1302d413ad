package registry

import (
	"iter"
	"slices"
)

// An index finds an event's sources by label, so that many views of many
// sources do not each look through them all.
type index map[Label]*labelled

type labelled struct {
	sources  []*Source
	retirees []*retiree
}

// indexes has those that are up to date. It is guarded by mu.
var indexes = map[*Event]index{}

// indexFromViews is how many views make an index cheaper than their searches.
const indexFromViews = 16

// candidates returns the open and closed sources that could match the selector.
func (e *Event) candidates(selector Labels) ([]*Source, iter.Seq[*retiree]) {
	var fewest *labelled
	for _, label := range selector {
		if label.Value != "" && len(e.views) >= indexFromViews {
			found := e.index().of(label)
			if fewest == nil || len(found.sources)+len(found.retirees) < len(fewest.sources)+len(fewest.retirees) {
				fewest = found
			}
		}
	}
	if fewest == nil {
		return e.sources, e.retired.all()
	}
	return fewest.sources, slices.Values(fewest.retirees)
}

func (x index) of(label Label) *labelled {
	if x[label] == nil {
		return new(labelled)
	}
	return x[label]
}

func (e *Event) index() index {
	if x := indexes[e]; x != nil {
		return x
	}
	x := index{}
	for _, s := range e.sources {
		for _, label := range s.labels {
			x[label] = x.of(label)
			x[label].sources = append(x[label].sources, s)
		}
	}
	for r := range e.retired.all() {
		for _, label := range r.labels {
			x[label] = x.of(label)
			x[label].retirees = append(x[label].retirees, r)
		}
	}
	indexes[e] = x
	return x
}
