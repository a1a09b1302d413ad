package papi

import (
	"errors"
	"runtime/metrics"

	"github.com/sdekit/sdekit/internal/bridge"
	"github.com/sdekit/sdekit/internal/registry"
)

func init() {
	bridge.NewEventSet = func(scope, open any, events []string) (any, error) {
		return newBridgedSet(scope.(Scope), open.(func([]Name) (Meter, error)), events)
	}
	bridge.Rewind = func(set any) { set.(*EventSet).rewind() }
	bridge.Stamp = func(value any, event string, scope any) {
		(&column{origin: &origin{event: event, scope: scope.(Scope)}}).stamp(value.(*Value))
	}
}

func newBridgedSet(scope Scope, open func([]Name) (Meter, error), events []string) (*EventSet, error) {
	columns, terms, err := parseColumns(scope, events)
	if err != nil {
		return nil, err
	}
	var inside, outside []Name
	var insideAt, outsideAt []int
	for i, name := range terms {
		if name.Component == "sde" || name.Component == "go" {
			inside, insideAt = append(inside, name), append(insideAt, i)
		} else {
			outside, outsideAt = append(outside, name), append(outsideAt, i)
		}
	}
	if len(inside) == 0 {
		return NewEventSet(scope, events...)
	}
	s, err := newEventSet(scope, columns, outside)
	if err != nil {
		return nil, err
	}
	meter, err := open(inside)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, p := range s.meters.parts {
		for i, term := range p.terms {
			p.terms[i] = outsideAt[term]
		}
	}
	// It goes first, so that the kernel's events do not count the work of starting and stopping it.
	s.meters.parts = append([]part{{meter, insideAt}}, s.meters.parts...)
	s.terms, s.meters.count, s.direct = terms, len(terms), nil
	return s, nil
}

func (s *EventSet) rewind() {
	for _, p := range s.meters.parts {
		switch m := p.Meter.(type) {
		case *sdeMeter:
			m.base.Store(&baseline{readings: make([]registry.Reading, len(m.views))})
		case *runtimeMeter:
			for i := range m.base {
				m.base[i].Value = metrics.Value{}
			}
		}
	}
}
