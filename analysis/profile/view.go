package profile

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// A View is a tree with one measure, summed over locations. The root's total is the whole.
type View struct {
	Tree        *Tree
	Measure     Measure
	Self, Total []float64 // by node
}

// newView has arrange turn each metric's own values, by the source's nodes, into the values of the view's tree.
func newView(s Source, m Measure, locations []int32, tree *Tree, arrange func(own []float64) (self, total []float64)) (*View, error) {
	selves, totals := make([][]float64, len(m.terms)), make([][]float64, len(m.terms))
	for i, metric := range m.terms {
		own, err := s.Sum(metric, locations)
		if err != nil {
			return nil, err
		}
		selves[i], totals[i] = arrange(own)
	}
	return &View{tree, m, m.combine(selves), m.combine(totals)}, nil
}

// TopDown returns the calling contexts of s, summed over some locations, or all if they are nil.
func TopDown(s Source, m Measure, locations []int32) (*View, error) {
	tree := s.Shape().Tree
	return newView(s, m, locations, tree, func(own []float64) (self, total []float64) { return own, tree.Totals(own) })
}

// Flat returns a view with each frame of s right under its root. A total counts
// a recursive function once. The root keeps what belongs to no frame.
func Flat(s Source, m Measure, locations []int32) (*View, error) {
	tree := s.Shape().Tree
	flat, rows := flatTree(tree)
	outermost := tree.outermost()
	return newView(s, m, locations, flat, func(own []float64) (self, total []float64) {
		self, total = make([]float64, flat.Len()), make([]float64, flat.Len())
		for n, x := range own {
			self[rows[tree.FrameID(Node(n))]] += x
		}
		// In place, because a copy would be a good part of the peak memory.
		for n := Node(len(own) - 1); n > Root; n-- {
			own[tree.Parent(n)] += own[n]
			if outermost[n] {
				total[rows[tree.FrameID(n)]] += own[n]
			}
		}
		total[Root] = own[Root]
		return self, total
	})
}

// flatTree returns a tree of the frames that t uses, and its node for each of them.
func flatTree(t *Tree) (flat *Tree, rows []Node) {
	flat, rows = NewTree(), make([]Node, len(t.Frames()))
	for n := range Node(t.Len()) {
		if id := t.FrameID(n); rows[id] == Root && id != t.FrameID(Root) {
			rows[id] = flat.Child(Root, flat.Intern(*t.Frame(n)))
		}
	}
	return flat, rows
}

// outermost marks the contexts that have no ancestor with the same frame.
func (t *Tree) outermost() []bool {
	// In preorder a subtree is an interval. Each end begins as the size of the subtree.
	order, ends := make([]Node, t.Len()), make([]int32, t.Len())
	for n := Node(t.Len() - 1); n > Root; n-- {
		ends[n]++
		ends[t.Parent(n)] += ends[n]
	}
	ends[Root] = 1
	for n := Node(1); int(n) < t.Len(); n++ {
		start := ends[t.Parent(n)]
		ends[t.Parent(n)] += ends[n]
		order[start], ends[n] = n, start+1
	}
	marks, coveredTo := make([]bool, t.Len()), make([]int32, len(t.Frames()))
	for at, n := range order {
		if id := t.FrameID(n); int32(at) >= coveredTo[id] {
			marks[n], coveredTo[id] = true, ends[n]
		}
	}
	return marks
}

// Sort orders nodes by falling size of their values in the first list, then in the
// next, and then by name, so that the order does not depend on how they were read.
func (t *Tree) Sort(nodes []Node, values ...[]float64) {
	slices.SortFunc(nodes, func(a, b Node) int { return t.compare(a, b, values...) })
}

func (t *Tree) compare(a, b Node, values ...[]float64) int {
	for _, v := range values {
		if order := cmp.Compare(math.Abs(v[b]), math.Abs(v[a])); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(t.Frame(a).Name, t.Frame(b).Name), cmp.Compare(a, b))
}

// Has reports whether a node has a value other than zero.
func (v *View) Has(n Node) bool { return math.Abs(v.Self[n]) > 0 || math.Abs(v.Total[n]) > 0 }

// HotPath starts at the largest outermost context, and steps to the largest child.
// It ends with the first that has less than a share (0 to 1) of its parent's total.
func (v *View) HotPath(share float64) (path []Node) {
	children := v.Tree.Children()
	for n := Root; len(children.Of(n)) > 0; {
		next := slices.MinFunc(children.Of(n), func(a, b Node) int { return v.Tree.compare(a, b, v.Total) })
		if !v.Has(next) {
			break
		}
		if path = append(path, next); n != Root && math.Abs(v.Total[next]) < share*math.Abs(v.Total[n]) {
			break
		}
		n = next
	}
	return path
}

// Preorder yields the root and then every node, each before its children, with its depth.
// A node's children are looked at after it is yielded, so the caller can sort them then.
func (c Children) Preorder() iter.Seq2[Node, int] {
	return func(yield func(Node, int) bool) {
		for pending := [][]Node{{Root}}; len(pending) > 0; {
			depth := len(pending) - 1
			if len(pending[depth]) == 0 {
				pending = pending[:depth]
				continue
			}
			n := pending[depth][0]
			if pending[depth] = pending[depth][1:]; !yield(n, depth) {
				return
			}
			pending = append(pending, c.Of(n))
		}
	}
}
