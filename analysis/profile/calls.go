package profile

import "slices"

// Calls indexes a tree's contexts by frame. It gives one step of [Flat] or [Callers]
// for the price of that function's contexts, where those take the whole tree's.
type Calls struct {
	tree    *Tree
	byFrame [][]recursion // an outermost context is its own outer one
}

// Calls indexes the tree as it is now.
func (t *Tree) Calls() Calls {
	c := Calls{t, make([][]recursion, len(t.Frames()))}
	outermost, inner := t.outermostOwners(t.matchFrames(nil))
	for _, n := range outermost {
		c.byFrame[t.FrameID(n)] = append(c.byFrame[t.FrameID(n)], recursion{n, n})
	}
	for _, r := range inner {
		c.byFrame[t.FrameID(r.context)] = append(c.byFrame[t.FrameID(r.context)], r)
	}
	return c
}

// each visits the contexts of a chain's first frame that came by way of the rest, with the next caller.
func (c Calls) each(chain []FrameID, visit func(r recursion, caller Node)) {
	for _, r := range c.byFrame[chain[0]] {
		n, rest := c.tree.Parent(r.outer), chain[1:]
		for len(rest) > 0 && n != Root && c.tree.FrameID(n) == rest[0] {
			n, rest = c.tree.Parent(n), rest[1:]
		}
		if len(rest) == 0 {
			visit(r, n)
		}
	}
}

// Contexts takes a frame followed by its callers. It returns, in rising order, the contexts
// whose own values add up to the chain's, or whose totals do.
func (c Calls) Contexts(chain []FrameID, inclusive bool) []Node {
	nodes := []Node{}
	c.each(chain, func(r recursion, _ Node) {
		if !inclusive || r.context == r.outer {
			nodes = append(nodes, r.context)
		}
	})
	slices.Sort(nodes)
	return nodes
}

// Callers divides a chain's values among its next callers, or for an empty chain the whole among
// all frames. The results are by frame, and v is the [TopDown] view of a metric.
func (c Calls) Callers(v *View, chain []FrameID) (self, total []float64) {
	self, total = make([]float64, len(c.byFrame)), make([]float64, len(c.byFrame))
	add := func(r recursion, to FrameID) {
		if self[to] += v.Self[r.context]; r.context == r.outer {
			total[to] += v.Total[r.context]
		}
	}
	if len(chain) > 0 {
		c.each(chain, func(r recursion, caller Node) {
			if caller != Root {
				add(r, c.tree.FrameID(caller))
			}
		})
		return self, total
	}
	for id, contexts := range c.byFrame {
		for _, r := range contexts {
			add(r, FrameID(id))
		}
	}
	return self, total
}

// ByLocation adds up the own values, or the totals, of some contexts in rising order, at each location.
// The spread is as [Imbalance] gives it, and nil if all values are zero.
func ByLocation(s Source, metric int, nodes []Node, inclusive bool) ([]float64, *Spread, error) {
	places := newPlaces(s.Shape().Locations, nil, false)
	var sums tally
	all := sums.dense(places)
	if len(nodes) == 0 {
		return all, nil, nil
	}
	err := s.Scan(Selection{Metric: metric, Nodes: nodes}, func(b *Block) error {
		values := b.Self
		if inclusive {
			values = b.Total
		}
		sums.add(places, b.Locations, values)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	compared, err := peers(s, []int{metric})
	if err != nil {
		return nil, nil, err
	}
	spread := slices.Clone(all)
	if compared != nil {
		places, spread = newPlaces(s.Shape().Locations, compared, false), spread[:0]
		for _, l := range compared {
			spread = append(spread, all[l])
		}
	}
	at, values, zeros := places.settle(Measure{terms: []int{metric}}, []tally{{all: spread}})
	if len(values) == 0 {
		return all, nil, nil
	}
	return all, new(newSpread(nodes[0], places.names, at, values, zeros)), nil
}
