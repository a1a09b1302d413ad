package store

import (
	"cmp"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A query reads whole pages for a context and whole row groups for a location.
// The sizes, in rows, keep both a small share of the store, and the indexes too.
const (
	wantedGroups = 64
	minGroupRows = 8 << 10
	maxGroupRows = 512 << 10
	minPageRows  = 128
	maxPageRows  = 8 << 10
	maxPending   = 4 * maxGroupRows // over all metrics
)

// A series is one metric on its way into a part.
type series struct {
	sums     []float64 // by node
	seen     int64     // rows so far
	pending  []cell    // their locations index ids
	ids      []int64
	location group // the rows of the locations that are pending
}

// addCells takes a metric's cells in the order of their locations, and cuts them into row groups.
func (w *partWriter) addCells(metric int, cells []cell, in *placement) error {
	s := w.series[metric]
	s.sums = append(s.sums, make([]float64, w.tree.Len()-len(s.sums))...)
	s.seen += int64(len(cells))
	expected := float64(s.seen) / in.share
	groupRows := int(min(max(expected/wantedGroups, minGroupRows), maxGroupRows))
	for i, c := range cells {
		if i == 0 || c.location != cells[i-1].location {
			if len(s.pending) >= groupRows {
				if err := w.flush(metric); err != nil {
					return err
				}
			}
			s.location.Last = in.firstRow + int(c.location)
			if len(s.ids) == 0 {
				s.location.First = s.location.Last
			}
			s.ids = append(s.ids, in.locations[c.location])
		}
		c.node, c.location = in.nodes[c.node], int32(len(s.ids)-1)
		s.sums[c.node] += c.self
		s.pending = append(s.pending, c)
	}
	for w.pending += len(cells); w.pending > maxPending; {
		largest := slices.MaxFunc(w.series, func(a, b *series) int { return len(a.pending) - len(b.pending) })
		if err := w.flush(slices.Index(w.series, largest)); err != nil {
			return err
		}
		largest.pending = nil
	}
	return nil
}

// flush writes a metric's pending cells as a row group.
func (w *partWriter) flush(metric int) error {
	s := w.series[metric]
	if len(s.pending) == 0 {
		return nil
	}
	name, cells := w.Metrics[metric].Name, w.byContext(s.pending)
	for i, c := range cells {
		w.page = append(w.page, valueRow{name, w.ids[c.node], s.ids[c.location], c.self, c.total})
		if i+1 == len(cells) || len(w.page) == maxPageRows || len(w.page) >= minPageRows && cells[i+1].node != c.node {
			if err := w.endPage(); err != nil {
				return err
			}
		}
	}
	w.Groups = append(w.Groups, group{metric, s.location.First, s.location.Last})
	w.pending -= len(cells)
	s.pending, s.ids = s.pending[:0], s.ids[:0]
	if len(w.series)*cap(s.pending) > maxPending { // many metrics cannot each keep their room
		s.pending = nil
	}
	return w.values.Flush()
}

func (w *partWriter) endPage() error {
	err := w.values.add(w.page...)
	for _, column := range w.values.ColumnWriters()[1:] {
		err = cmp.Or(err, column.Flush())
	}
	w.page = w.page[:0]
	return err
}

// byContext sorts cells by their contexts' ids, by counting. The result lasts until the next call.
func (w *partWriter) byContext(cells []cell) []cell {
	w.places = append(w.places, make([]int, w.tree.Len()-len(w.places))...)
	var nodes []profile.Node
	for _, c := range cells {
		if w.places[c.node]++; w.places[c.node] == 1 {
			nodes = append(nodes, c.node)
		}
	}
	slices.SortFunc(nodes, func(a, b profile.Node) int { return cmp.Compare(w.ids[a], w.ids[b]) })
	at := 0
	for _, n := range nodes {
		w.places[n], at = at, at+w.places[n]
	}
	w.sorted = slices.Grow(w.sorted[:0], len(cells))[:len(cells)]
	for _, c := range cells {
		w.sorted[w.places[c.node]] = c
		w.places[c.node]++
	}
	for _, n := range nodes {
		w.places[n] = 0
	}
	return w.sorted
}
