package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A Query is three expressions. Empty ones select every location, every context, and the default metric.
type Query struct {
	Locations string // "rank(0-1000:10).thread(0)", or "summary" for the sum over all
	Contexts  string // "function(main).function(MPI_*)"
	Metrics   string // "time (i)", "time:(min,max) (e)"
}

// A Row is one value of a slice.
type Row struct {
	Metric    int
	Scope     Scope
	Aggregate Aggregate
	Node      profile.Node
	Location  int32 // profile.None for an aggregate
	Value     float64
}

type cell struct {
	node        profile.Node
	location    int32
	self, total float64
}

// Run reads the slice that q selects, and no more. The rows come by metric, context
// and location. A location's values that are zero are left out.
func Run(source profile.Source, q Query) (rows []Row, err error) {
	shape, unasked := source.Shape(), Each
	if strings.EqualFold(strings.TrimSpace(q.Locations), "summary") {
		q.Locations, unasked = "", Sum
	}
	var s profile.Selection
	if s.Locations, err = Locations(q.Locations, shape); err != nil {
		return nil, err
	}
	if s.Nodes, err = Contexts(q.Contexts, shape.Tree); err != nil {
		return nil, err
	}
	requests, err := parseMetrics(q.Metrics, shape, unasked)
	if err != nil {
		return nil, err
	}
	for _, r := range requests {
		s.Metric = r.metric
		if slices.Equal(r.aggregates, []Aggregate{Sum}) && s.Locations == nil {
			rows, err = r.appendSums(rows, source, s)
		} else {
			rows, err = r.appendScanned(rows, source, s)
		}
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// appendSums needs no value of any one location.
func (r request) appendSums(rows []Row, source profile.Source, s profile.Selection) ([]Row, error) {
	self, err := source.Sum(r.metric, nil)
	if err != nil {
		return nil, err
	}
	for n, total := range source.Shape().Tree.Totals(self) {
		if _, selected := slices.BinarySearch(s.Nodes, profile.Node(n)); selected || s.Nodes == nil {
			rows = r.appendContext(rows, []cell{{profile.Node(n), profile.None, self[n], total}}, 1)
		}
	}
	return rows, nil
}

func (r request) appendScanned(rows []Row, source profile.Source, s profile.Selection) ([]Row, error) {
	shape := source.Shape()
	byNode := make([][]cell, shape.Tree.Len())
	err := source.Scan(s, func(b *profile.Block) error {
		for i, l := range b.Locations {
			byNode[b.Node] = append(byNode[b.Node], cell{b.Node, l, b.Self[i], b.Total[i]})
		}
		return nil
	})
	for _, cells := range byNode {
		if cells != nil {
			rows = r.appendContext(rows, combine(cells, shape.Locations), cmp.Or(len(s.Locations), len(shape.Locations)))
		}
	}
	return rows, err
}

// combine sorts one context's cells, and adds up those of one location.
func combine(cells []cell, locations []profile.Location) []cell {
	slices.SortFunc(cells, func(a, b cell) int { return locations[a.location].Compare(locations[b.location]) })
	combined := cells[:1]
	for _, c := range cells[1:] {
		if last := &combined[len(combined)-1]; last.location == c.location {
			last.self, last.total = last.self+c.self, last.total+c.total
		} else {
			combined = append(combined, c)
		}
	}
	return combined
}

// appendContext takes the cells that a context has among so many locations.
func (r request) appendContext(rows []Row, cells []cell, locations int) []Row {
	if !slices.ContainsFunc(cells, func(c cell) bool { return c.self != 0 || c.total != 0 }) {
		return rows
	}
	values := make([]float64, len(cells), len(cells)+1)
	for _, scope := range r.scopes {
		sum := 0.0
		for i, c := range cells {
			if values[i] = c.total; scope == Self {
				values[i] = c.self
			}
			sum += values[i]
		}
		all := values
		if len(cells) < locations {
			all = append(all, 0)
		}
		for _, aggregate := range r.aggregates {
			row := Row{r.metric, scope, aggregate, cells[0].node, profile.None, sum}
			switch aggregate {
			case Each:
				for i, c := range cells {
					if row.Location, row.Value = c.location, values[i]; row.Value != 0 {
						rows = append(rows, row)
					}
				}
				continue
			case Min:
				row.Value = slices.Min(all)
			case Max:
				row.Value = slices.Max(all)
			case Mean:
				row.Value /= float64(locations)
			}
			rows = append(rows, row)
		}
	}
	return rows
}
