package registry

import (
	"fmt"
	"sync"

	"github.com/sdekit/sdekit/internal/hist"
)

// A plan is what to read for a view. It does not change, and stays safe to use
// when it is out of date.
type plan struct {
	spec    *Spec
	sources []*Source
	members []*View
	retired retiree
}

func (v *View) currentPlan() *plan {
	if p := v.plan.Load(); p != nil {
		return p
	}
	mu.Lock()
	defer mu.Unlock()
	p := &plan{spec: v.event.spec, members: v.memberViews()}
	if v.private == nil {
		p.gather(v.event, v.selector)
		if v.evicted != nil {
			p.retired.add(v.evicted)
		}
	}
	if v.index >= 0 {
		v.plan.Store(p)
	}
	return p
}

func (p *plan) gather(e *Event, selector Labels) {
	for _, s := range e.sources {
		if s.data != nil && s.labels.match(selector) {
			p.sources = append(p.sources, s)
		}
	}
	for r := range e.retired.all() {
		if r.labels.match(selector) {
			p.retired.add(r)
		}
	}
}

func (p *plan) total(pass *Pass) Total {
	if p.spec.Cumulative {
		sum := p.retired.total
		for _, s := range p.sources {
			t, _ := s.read(pass)
			sum.add(t)
		}
		return sum
	}
	if len(p.sources) > 1 && p.spec.Combine == 0 {
		return Total{Err: fmt.Errorf("%w: %d instant sources have no total; pick one by label, or declare it with sde.Combine",
			ErrNoValue, len(p.sources))}
	}
	combined := Total{Err: errNoSource}
	for _, s := range p.sources {
		switch t, retired := s.read(pass); {
		case retired:
		case t.Err != nil:
			return t
		case combined.Err != nil:
			combined = t
		default:
			combined.Number = p.spec.Combine.apply(combined.Number, t.Number)
		}
	}
	return combined
}

var histograms = sync.Pool{New: func() any { return hist.New() }}

func emptyHistogram() *hist.Histogram {
	h := histograms.Get().(*hist.Histogram)
	h.Clear()
	return h
}

func (p *plan) histogram() *hist.Histogram {
	h, scratch := emptyHistogram(), emptyHistogram()
	if p.retired.histogram != nil {
		h.Add(p.retired.histogram)
	}
	for _, s := range p.sources {
		s.addTo(h, scratch)
	}
	histograms.Put(scratch)
	return h
}

func (p *plan) collections() []Collection {
	var all []Collection
	for _, s := range p.sources {
		if c, ok := s.data.(Collection); ok {
			all = append(all, c)
		}
	}
	return all
}
