package registry

import (
	"cmp"
	"context"
	"slices"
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

// Snapshot reads the requested series. It waits for callbacks
// until ctx ends or for [CallbackTimeout], and a late one spoils only its own series.
func Snapshot(ctx context.Context, events []Request) [][]Point {
	all := make([][]*series, len(events))
	var sources []*Source
	for i, d := range events {
		all[i] = splitIntoSeries(d)
		for _, s := range all[i] {
			sources = append(sources, s.sources...)
			if s.group != nil {
				defer s.group.Close()
				sources = s.group.appendSources(sources)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, CallbackTimeout)
	defer cancel()
	pass := prefetch(ctx, sources)

	points := make([][]Point, len(events))
	for i := range events {
		slices.SortFunc(all[i], func(a, b *series) int { return compareLabels(a.labels, b.labels) })
		points[i] = make([]Point, len(all[i]))
		for j, s := range all[i] {
			point := &points[i][j]
			*point = Point{Labels: s.labels, Start: time.Unix(0, s.retired.start), Reading: Reading{spec: s.spec}}
			if s.group != nil {
				point.Reading = s.group.Read(pass)
			} else {
				s.read(&point.Reading, pass)
			}
		}
	}
	return points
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
