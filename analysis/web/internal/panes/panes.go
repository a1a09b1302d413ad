// Package panes answers the questions of the profile view: metrics, calls, locations and source lines.
package panes

import (
	"math"
	"slices"
	"sync"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

type panes struct {
	run       *page.Run
	contexts  profile.Source
	children  func() profile.Children
	functions func() (functions, error)
	places    func() *places
	found     func() (map[string]string, error)

	topDown recent[viewKey, *profile.View]
	spreads recent[string, spreadOver]
	lines   recent[int, map[string]*fileLines]
}

// functions is the profile without its loops and lines, as sdectl flat and callers take it.
type functions struct {
	profile.Source
	calls profile.Calls
}

type viewKey struct {
	source profile.Source
	metric int
}

// New returns the part.
func New(run *page.Run) page.Part {
	open := sync.OnceValues(func() (*panes, error) { return newPanes(run) })
	part := page.Part{Views: []string{"profile"}, Questions: map[string]page.Question{}}
	for name, answer := range map[string]func(*panes, page.Args) (any, error){
		"metrics": (*panes).metrics, "total": (*panes).total, "hot": (*panes).hot, "node": (*panes).node,
		"callees": (*panes).callees, "callers": (*panes).callers, "places": (*panes).placesUnder, "spread": (*panes).spread,
		"text": (*panes).text, "lines": (*panes).linesOf,
	} {
		part.Questions["profile-"+name] = func(args page.Args) (any, error) {
			p, err := open()
			if err != nil {
				return nil, err
			}
			return answer(p, args)
		}
	}
	part.Save = func(keep func(string, page.Args) (any, error)) (string, error) {
		p, err := open()
		if err != nil {
			return "", err
		}
		return p.save(keep)
	}
	return part
}

func newPanes(run *page.Run) (*panes, error) {
	s, err := run.Profile()
	if err != nil {
		return nil, err
	}
	p := &panes{run: run, contexts: s, children: sync.OnceValue(s.Shape().Tree.Children)}
	p.places = sync.OnceValue(func() *places { return newPlaces(s.Shape().Locations) })
	p.found = sync.OnceValues(p.findSources)
	p.functions = sync.OnceValues(func() (functions, error) {
		reduced, err := profile.Reduce(s, profile.Reduction{FunctionsOnly: true})
		if err != nil {
			return functions{}, err
		}
		return functions{reduced, reduced.Shape().Tree.Calls()}, nil
	})
	return p, nil
}

func (p *panes) metric(args page.Args) (int, error) {
	return args.Int("metric", len(p.contexts.Shape().Metrics))
}

func (p *panes) view(s profile.Source, args page.Args) (*profile.View, error) {
	metric, err := p.metric(args)
	if err != nil {
		return nil, err
	}
	return p.topDown.get(viewKey{s, metric}, func() (*profile.View, error) { return profile.TopDown(s, s.Shape().MeasureOf(metric), nil) })
}

// metrics reads no values, because some of a trace's take long. Each total is a question of its own.
func (p *panes) metrics(page.Args) (any, error) {
	shape := p.contexts.Shape()
	var metrics []map[string]string
	for _, m := range shape.Metrics {
		metrics = append(metrics, map[string]string{"name": m.Name, "unit": m.Unit})
	}
	return map[string]any{"metrics": metrics, "first": shape.Default, "locations": len(shape.Locations), "sources": p.run.Sources != nil}, nil
}

func (p *panes) total(args page.Args) (any, error) {
	metric, err := p.metric(args)
	if err != nil {
		return nil, err
	}
	own, err := p.contexts.Sum(metric, nil)
	return page.Number(sum(own)), err
}

func sum(values []float64) (total float64) {
	for _, x := range values {
		total += x
	}
	return total
}

// share has only the digits that the page shows, which keeps the single file small.
func share(part, whole float64) page.Number { return page.Number(math.Round(part/whole*1e3) / 1e3) }

// recent keeps the last few results. One that takes long holds up no other.
type recent[K comparable, V any] struct {
	mu      sync.Mutex
	keys    []K
	results []func() (V, error)
}

func (r *recent[K, V]) get(key K, compute func() (V, error)) (V, error) {
	const kept = 4
	r.mu.Lock()
	i := slices.Index(r.keys, key)
	if i < 0 {
		if len(r.keys) == kept {
			r.keys, r.results = slices.Delete(r.keys, 0, 1), slices.Delete(r.results, 0, 1)
		}
		i, r.keys, r.results = len(r.keys), append(r.keys, key), append(r.results, sync.OnceValues(compute))
	}
	result := r.results[i]
	r.mu.Unlock()
	return result()
}
