package registry

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// A Point is all that one series of an event has counted.
type Point struct {
	Labels Labels // without empty ones
	Start  time.Time
	Reading
}

// Collections returns the data of a series or a counting set.
func (p *Point) Collections() []Collection { return p.collections }

// A series is the sources of an event that have the same labels.
type series struct {
	labels Labels
	plan
	group *View
}

// A Request asks for the series of an event that match any of the selectors.
type Request struct {
	Description
	Selectors []Labels
}

// A Layout is the series that some requests pick. Like a plan, it does not
// change, and stays safe to read when it is out of date.
type Layout struct {
	requests  []Request
	series    [][]*series // of each request; none for a group, whose views must be closed again
	callbacks []*Source
}

// NewLayout finds the requested series.
func NewLayout(requests []Request) *Layout {
	l := &Layout{requests: requests, series: make([][]*series, len(requests))}
	for i, request := range requests {
		if request.Form == FormGroup {
			continue
		}
		l.series[i] = keptSeries(request)
		for _, s := range l.series[i] {
			for _, source := range s.sources {
				if _, ok := source.data.(*Field); ok {
					l.callbacks = append(l.callbacks, source)
				}
			}
		}
	}
	return l
}

// Size returns how many series there are, other than groups', and how many labels they have in all.
func (l *Layout) Size() (points, labels int) {
	for _, all := range l.series {
		for _, s := range all {
			points, labels = points+1, labels+len(s.labels)
		}
	}
	return points, labels
}

// Read visits each series in order, with a point that is valid during the call.
// It waits for callbacks until ctx ends or for [CallbackTimeout], and a late one
// spoils only its own series.
func (l *Layout) Read(ctx context.Context, visit func(request int, p *Point)) {
	all, sources := slices.Clone(l.series), slices.Clip(l.callbacks)
	for i := range l.requests {
		if l.requests[i].Form == FormGroup {
			all[i] = sortedSeries(l.requests[i])
			for _, s := range all[i] {
				defer s.group.Close()
				sources = s.group.appendSources(sources)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, CallbackTimeout)
	defer cancel()
	pass := prefetch(ctx, sources)

	var point Point
	for i := range all {
		for _, s := range all[i] {
			point = Point{Labels: s.labels, Start: time.Unix(0, s.retired.start), Reading: Reading{spec: s.spec}}
			if s.group != nil {
				point.Reading = s.group.Read(pass)
			} else {
				s.read(&point.Reading, pass)
			}
			visit(i, &point)
			point.Release()
		}
	}
}

// splits has all the series of each event until it changes, so that a new
// series of one event does not have every other sorted again. Guarded by mu.
var splits = map[*Event]func() []*series{}

func keptSeries(request Request) []*series {
	if !slices.ContainsFunc(request.Selectors, func(selector Labels) bool { return len(selector) == 0 }) {
		return sortedSeries(request)
	}
	mu.Lock()
	e := libraries[request.Library][request.Name]
	if !e.exists() || e.spec != request.Spec {
		mu.Unlock()
		return nil
	}
	split := splits[e]
	if split == nil {
		split = sync.OnceValue(func() []*series { return sortedSeries(request) })
		splits[e] = split
	}
	mu.Unlock()
	return split()
}

func sortedSeries(request Request) []*series {
	all := splitIntoSeries(request)
	slices.SortFunc(all, func(a, b *series) int { return compareLabels(a.labels, b.labels) })
	return all
}

func compareLabels(a, b Labels) int {
	return slices.CompareFunc(a, b, func(a, b Label) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value))
	})
}

func splitIntoSeries(d Request) []*series {
	mu.Lock()
	defer mu.Unlock()
	e := libraries[d.Library][d.Name]
	if !e.exists() || e.spec != d.Spec {
		return nil
	}
	var all []*series
	byKey := make(map[string]*series, len(e.sources))
	seriesOf := func(labels Labels) *series {
		key := labels.key()
		if byKey[key] == nil {
			present := slices.DeleteFunc(slices.Clone(labels), func(l Label) bool { return l.Value == "" })
			byKey[key] = &series{labels: present, plan: plan{spec: e.spec}}
			all = append(all, byKey[key])
		}
		return byKey[key]
	}
	isGroup := e.spec.Form == FormGroup
	for _, source := range e.sources {
		if (source.data != nil || isGroup) && slices.ContainsFunc(d.Selectors, source.labels.match) {
			s := seriesOf(source.labels)
			s.sources = append(s.sources, source)
			s.retired.add(&retiree{start: source.start})
		}
	}
	for r := range e.retired.all() {
		if slices.ContainsFunc(d.Selectors, r.labels.match) {
			seriesOf(r.labels).retired.add(r)
		}
	}
	if isGroup {
		openGroups(e, all)
	}
	return all
}

// openGroups gives each series of a group the members of its own instances: those
// that agree with it on every label that any instance has.
func openGroups(e *Event, all []*series) {
	var names []string
	for _, s := range all {
		for _, label := range s.labels {
			if !slices.Contains(names, label.Name) {
				names = append(names, label.Name)
			}
		}
	}
	for _, s := range all {
		selector := make(Labels, len(names))
		for i, name := range names {
			selector[i] = Label{name, s.labels.value(name)}
		}
		s.group = newView(e, selector, false, nil)
	}
}

func (v *View) appendSources(sources []*Source) []*Source {
	p := v.currentPlan()
	for _, member := range p.members {
		sources = member.appendSources(sources)
	}
	return append(sources, p.sources...)
}
