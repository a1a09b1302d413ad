package profile

import (
	"cmp"
	"math"
	"slices"
)

// ImbalanceOptions say what [Imbalance] compares. The zero value is each frame's own values at every location.
type ImbalanceOptions struct {
	Locations []int32           // nil for all of the sorts that have the measure: threads, say, and not GPU streams
	Match     func(*Frame) bool // nil for all; only the contexts of matching frames are read
	ByContext bool              // a row for each context, not for each frame
	Inclusive bool              // totals, not own values; recursion counts once
	PerRank   bool              // add up the threads and streams of each rank
	Top       int               // the number of rows, or 0 for all
}

// Imbalances are rows by falling mean. Those with no value are left out.
type Imbalances struct {
	Rows      []Spread
	Omitted   int // by Top
	Locations int // or ranks, that were compared
}

// maxHeld bounds the values in memory at once. More take several scans.
const maxHeld = 8 << 20

// Imbalance tells how values are spread over locations. A location without a value counts as 0.
func Imbalance(s Source, m Measure, o ImbalanceOptions) (*Imbalances, error) {
	if o.Locations == nil {
		var err error
		if o.Locations, err = peers(s, m.terms); err != nil {
			return nil, err
		}
	}
	tree, groups := s.Shape().Tree, o.groups(s.Shape().Tree)
	places := newPlaces(s.Shape().Locations, o.Locations, o.PerRank)
	result := &Imbalances{Locations: len(places.names)}
	if o.Top > 0 && len(groups) > o.Top && !m.Derived() {
		var err error
		if groups, result.Omitted, err = o.largest(s, m, groups); err != nil {
			return nil, err
		}
	}
	rows := make([]int32, tree.Len()) // in the batch, by node
	for batch := range slices.Chunk(groups, max(1, maxHeld/max(1, len(places.names)*len(m.terms)))) {
		nodes := slices.Concat(batch...)
		slices.Sort(nodes)
		tallies := make([]tally, len(batch)*len(m.terms))
		for row, group := range batch {
			for _, n := range group {
				rows[n] = int32(row)
			}
		}
		for term, metric := range m.terms {
			err := s.Scan(Selection{metric, nodes, o.Locations}, func(b *Block) error {
				values := b.Self
				if o.Inclusive {
					values = b.Total
				}
				tallies[int(rows[b.Node])*len(m.terms)+term].add(places, b.Locations, values)
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
		for row, group := range batch {
			if at, values, zeros := places.settle(m, tallies[row*len(m.terms):][:len(m.terms)]); len(values) > 0 {
				result.Rows = append(result.Rows, newSpread(group[0], places.names, at, values, zeros))
			}
		}
	}
	slices.SortFunc(result.Rows, func(a, b Spread) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Mean), math.Abs(a.Mean)), tree.compare(a.Node, b.Node))
	})
	if o.Top > 0 && len(result.Rows) > o.Top {
		result.Rows, result.Omitted = result.Rows[:o.Top], len(result.Rows)-o.Top
	}
	return result, nil
}

// groups returns the contexts of each row.
func (o *ImbalanceOptions) groups(t *Tree) (groups [][]Node) {
	matches, byFrame := t.matchFrames(o.Match), make([][]Node, len(t.Frames()))
	var outermost []bool
	if o.Inclusive && !o.ByContext {
		outermost = t.outermost()
	}
	for n := Node(1); int(n) < t.Len(); n++ {
		if id := t.FrameID(n); matches[id] && (outermost == nil || outermost[n]) {
			byFrame[id] = append(byFrame[id], n)
		}
	}
	for _, nodes := range byFrame {
		size := max(1, len(nodes))
		if o.ByContext {
			size = 1
		}
		groups = slices.AppendSeq(groups, slices.Chunk(nodes, size))
	}
	return groups
}

// largest chooses the top rows by their sums, so that the others need not be scanned.
func (o *ImbalanceOptions) largest(s Source, m Measure, groups [][]Node) (chosen [][]Node, omitted int, err error) {
	v, err := TopDown(s, m, o.Locations)
	if err != nil {
		return nil, 0, err
	}
	values, sums := v.Self, make([]float64, v.Tree.Len()) // by each group's first node
	if o.Inclusive {
		values = v.Total
	}
	for _, group := range groups {
		for _, n := range group {
			sums[group[0]] += values[n]
		}
	}
	groups = slices.DeleteFunc(groups, func(group []Node) bool { return sums[group[0]] == 0 })
	slices.SortFunc(groups, func(a, b []Node) int { return v.Tree.compare(a[0], b[0], sums) })
	kept := min(o.Top, len(groups))
	return groups[:kept], len(groups) - kept, nil
}
