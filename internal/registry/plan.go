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
	lossy   bool // updates that match may have gone to an overflow series that does not
}

// dropPlan is called under mu, before the change takes effect for readers.
func (v *View) dropPlan() {
	v.plan.Store(nil)
	v.setWords(nil)
}

func (v *View) currentPlan() *plan {
	if p := v.plan.Load(); p != nil {
		return p
	}
	mu.Lock()
	defer mu.Unlock()
	p := &plan{spec: v.event.spec, members: v.memberViews(), lossy: v.event.overflowHides(v.selector)}
	if v.private == nil {
		p.gather(v.event, v.selector)
		if v.evicted != nil {
			p.retired.add(v.evicted)
		}
	}
	if e := v.event; len(p.sources) == 0 && p.retired.start == 0 && v.root == v && p.members == nil && e.exists() && e.checkLabels(v.selector) != nil {
		p.spec = nil // the label may be misspelt, which must not read as 0
	}
	if v.index >= 0 {
		v.plan.Store(p)
	}
	return p
}

func (p *plan) gather(e *Event, selector Labels) {
	sources, retirees := e.candidates(selector)
	for _, s := range sources {
		if s.data != nil && s.labels.match(selector) {
			p.sources = append(p.sources, s)
		}
	}
	for r := range retirees {
		if r.labels.match(selector) {
			p.retired.add(r)
		}
	}
}

func (p *plan) total(pass *Pass) (total Number, gaps uint32, err error) {
	if !p.spec.Cumulative {
		total, err = p.level(pass)
		return total, 0, err
	}
	total, gaps = p.retired.total.Number, p.retired.total.Gaps
	for _, s := range p.sources {
		n, more, err := s.read(pass)
		if err != nil {
			return Number{}, 0, err
		}
		total, gaps = total.Plus(n), gaps+more
	}
	return total, gaps, nil
}

func (p *plan) level(pass *Pass) (combined Number, err error) {
	if len(p.sources) > 1 && p.spec.Combine == 0 {
		return combined, fmt.Errorf("%w: %d instant sources have no total; pick one by label, or declare it with sde.Combine",
			ErrNoValue, len(p.sources))
	}
	found := false
	for _, s := range p.sources {
		switch n, _, err := s.read(pass); {
		case s.retired.Load():
		case err != nil:
			return combined, err
		case found:
			combined = p.spec.Combine.apply(combined, n)
		default:
			combined, found = n, true
		}
	}
	if !found {
		return combined, errNoSource
	}
	return combined, nil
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
