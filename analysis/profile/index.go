package profile

import "slices"

// An index has a metric's values by context, with their totals. It has an entry
// wherever a context or one of its descendants has a value.
type index struct {
	starts      []int // by node
	locations   []int32
	self, total []float64
}

func (x *index) block(n Node) Block {
	from, to := x.starts[n], x.starts[n+1]
	return Block{n, x.locations[from:to:to], x.self[from:to:to], x.total[from:to:to]}
}

// newIndex takes one location at a time, twice: to count its entries, and to fill them.
func newIndex(cells []cell, tree *Tree, locations int) *index {
	groups := byLocation(cells, locations)
	x := &index{starts: make([]int, tree.Len()+2)}
	reach := reach{tree: tree, seenIn: make([]int, tree.Len())}
	for _, group := range groups {
		for _, n := range reach.of(group) {
			x.starts[n+2]++
		}
	}
	for n := range tree.Len() {
		x.starts[n+2] += x.starts[n+1]
	}
	size := x.starts[tree.Len()+1]
	x.locations, x.self, x.total = make([]int32, size), make([]float64, size), make([]float64, size)

	next := x.starts[1:] // once all is filled, each is the start of the following node
	for location, group := range groups {
		for _, c := range group {
			x.self[next[c.node]] += c.value
		}
		for _, n := range slices.Backward(reach.of(group)) {
			at := next[n]
			x.locations[at] = int32(location)
			if x.total[at] += x.self[at]; n != Root {
				x.total[next[tree.Parent(n)]] += x.total[at]
			}
			next[n]++
		}
	}
	return x
}

func byLocation(cells []cell, locations int) [][]cell {
	if locations == 1 {
		return [][]cell{cells}
	}
	counts := make([]int, locations)
	for _, c := range cells {
		counts[c.location]++
	}
	groups, room := make([][]cell, locations), make([]cell, len(cells))
	for i, n := range counts {
		groups[i], room = room[:0:n], room[n:]
	}
	for _, c := range cells {
		groups[c.location] = append(groups[c.location], c)
	}
	return groups
}

// A reach finds the contexts of some cells and their ancestors, in time that follows their number.
type reach struct {
	tree   *Tree
	seenIn []int // the last round that met each node
	round  int
	nodes  []Node
}

// of lists each after its parent.
func (r *reach) of(cells []cell) []Node {
	r.round, r.nodes = r.round+1, r.nodes[:0]
	for _, c := range cells {
		known := len(r.nodes)
		for n := c.node; r.seenIn[n] != r.round; n = r.tree.Parent(n) {
			r.seenIn[n], r.nodes = r.round, append(r.nodes, n)
		}
		slices.Reverse(r.nodes[known:])
	}
	return r.nodes
}
