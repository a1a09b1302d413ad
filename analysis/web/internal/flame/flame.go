// Package flame answers for the flame graph, and for the differential one of two runs.
package flame

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const (
	visibleShare = 1.0 / 2500 // about a pixel
	servedBoxes  = 20_000

	// The single file has so many for the default metric, and as many for all the others.
	savedBoxes = 20_000
)

// A viewer answers for one of the two views.
type viewer struct {
	id          string
	now, before func() (profile.Source, error) // before is nil for one run

	// Only one graph is kept, since it is as large as the profile.
	mu     sync.Mutex
	metric int
	latest *graph
}

// New returns the flame graph.
func New(run *page.Run) page.Part { return (&viewer{id: "flame", now: run.Profile}).part() }

// NewDiff returns the differential flame graph, if there are two runs.
func NewDiff(run *page.Run) page.Part {
	if run.Before == nil {
		return page.Part{}
	}
	v := &viewer{id: "diff", now: run.After, before: run.Before}
	part := v.part()
	part.Questions["diff-changes"] = v.changes
	return part
}

func (v *viewer) part() page.Part {
	return page.Part{Views: []string{v.id}, Save: v.save, Questions: map[string]page.Question{
		v.id + "-metrics": func(page.Args) (any, error) { return v.metrics() },
		v.id:              v.zoom,
		v.id + "-saved":   v.whole,
		v.id + "-search":  v.search,
	}}
}

type metric struct {
	Index int    `json:"index"`
	Name  string `json:"name"`
	Unit  string `json:"unit"`
}

// metrics lists those that can be shown, with the default one first.
func (v *viewer) metrics() ([]metric, error) {
	now, err := v.now()
	if err != nil {
		return nil, err
	}
	shape, other := now.Shape(), now
	if v.before != nil {
		if other, err = v.before(); err != nil {
			return nil, err
		}
	}
	list := []metric{}
	for i, m := range shape.Metrics {
		if at := len(list); slices.Contains(other.Shape().Metrics, m) {
			if i == shape.Default {
				at = 0
			}
			list = slices.Insert(list, at, metric{i, m.Name, m.Unit})
		}
	}
	return list, nil
}

func (v *viewer) chosen(args page.Args) (metric, error) {
	list, err := v.metrics()
	for _, m := range list {
		if strconv.Itoa(m.Index) == args["metric"] {
			return m, nil
		}
	}
	if err == nil {
		err = fmt.Errorf("this view has no metric %q", args["metric"])
	}
	return metric{}, err
}

func topDown(open func() (profile.Source, error), metric string) (*profile.View, error) {
	source, err := open()
	if err != nil {
		return nil, err
	}
	measure, err := source.Shape().Measure(metric)
	if err != nil {
		return nil, err
	}
	return profile.TopDown(source, measure, nil)
}

func (v *viewer) graph(args page.Args) (*graph, error) {
	m, err := v.chosen(args)
	if err != nil {
		return nil, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.latest != nil && v.metric == m.Index {
		return v.latest, nil
	}
	var before *profile.View
	now, err := topDown(v.now, m.Name)
	if err != nil {
		return nil, err
	}
	if v.before != nil {
		if before, err = topDown(v.before, m.Name); err != nil {
			return nil, err
		}
		both := profile.Compare(before, now)
		before, now = both.A, both.B
	}
	v.metric, v.latest = m.Index, newGraph(now, before)
	return v.latest, nil
}

func (v *viewer) zoom(args page.Args) (any, error) {
	g, err := v.graph(args)
	if err != nil {
		return nil, err
	}
	node, err := args.Int("node", g.Tree.Len())
	if err != nil {
		return nil, err
	}
	p, _ := g.draw(profile.Node(node), visibleShare, servedBoxes)
	return p, nil
}

func (v *viewer) search(args page.Args) (any, error) {
	g, err := v.graph(args)
	if err != nil {
		return nil, err
	}
	return g.search(args["text"]), nil
}

// A savedPicture is the one in which the single file zooms.
type savedPicture struct {
	*picture
	share float64
}

func (v *viewer) whole(args page.Args) (any, error) {
	g, err := v.graph(args)
	if err != nil {
		return nil, err
	}
	list, err := v.metrics()
	if err != nil {
		return nil, err
	}
	limit := savedBoxes
	if args["metric"] != strconv.Itoa(list[0].Index) {
		limit /= len(list) - 1
	}
	p, share := g.draw(profile.Root, 0, limit)
	return savedPicture{p, share}, nil
}

func (v *viewer) save(keep func(string, page.Args) (any, error)) (detail string, err error) {
	list, err := keep(v.id+"-metrics", nil)
	if err != nil {
		return "", err
	}
	cut, coarsest := false, 0.0
	for _, m := range list.([]metric) {
		args := page.Args{"metric": strconv.Itoa(m.Index)}
		answer, err := keep(v.id+"-saved", args)
		if err == nil && v.before != nil {
			_, err = keep("diff-changes", args)
		}
		if err != nil {
			return "", err
		}
		p := answer.(savedPicture)
		cut, coarsest = cut || p.cut, max(coarsest, p.share)
	}
	if !cut {
		return "", nil
	}
	what := map[string]string{"flame": "the flame graph", "diff": "the difference"}[v.id]
	if coarsest == 0 {
		return fmt.Sprintf("%s is %d calls deep", what, maxDepth), nil
	}
	return fmt.Sprintf("%s has the calls above %.2g%% of the whole, up to %d deep", what, 100*coarsest, maxDepth), nil
}
