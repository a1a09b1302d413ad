package profile

import "slices"

// Filter returns s with only the contexts that keep accepts. Each hangs under its
// nearest kept ancestor, and equal siblings merge. The own values of the others move
// to that ancestor, or to the root, so totals hold. Keep is asked about each context
// but the root once, parents first. Values are read from s only when they are needed.
func Filter(s Source, keep func(Node) bool) Source {
	tree := s.Shape().Tree
	f := &filtered{from: s, shape: *s.Shape(), kept: make([]bool, tree.Len()), to: make([]Node, tree.Len())}
	for n := range f.kept {
		f.kept[n] = n == 0 || keep(Node(n))
	}
	if !slices.Contains(f.kept, false) {
		return s
	}
	f.shape.Tree = NewTree()
	ids := newFrameMap(tree, f.shape.Tree)
	for n := Node(1); int(n) < tree.Len(); n++ {
		if f.to[n] = f.to[tree.Parent(n)]; f.kept[n] {
			f.to[n] = f.shape.Tree.Child(f.to[n], ids.of(n))
		}
	}
	return f
}

type filtered struct {
	from  Source
	shape Shape
	kept  []bool // by the nodes of from
	to    []Node
}

func (f *filtered) Shape() *Shape { return &f.shape }

func (f *filtered) Sum(metric int, locations []int32) ([]float64, error) {
	own, err := f.from.Sum(metric, locations)
	if err != nil {
		return nil, err
	}
	sums := make([]float64, f.shape.Tree.Len())
	for n, x := range own {
		sums[f.to[n]] += x
	}
	return sums, nil
}

func (f *filtered) Scan(s Selection, visit func(*Block) error) error {
	if s.Nodes != nil {
		wanted := make([]bool, f.shape.Tree.Len())
		for _, n := range s.Nodes {
			wanted[n] = true
		}
		s.Nodes = []Node{}
		for n, to := range f.to {
			if wanted[to] {
				s.Nodes = append(s.Nodes, Node(n))
			}
		}
	}
	var zeros []float64
	var moved Block
	return f.from.Scan(s, func(b *Block) error {
		moved = Block{f.to[b.Node], b.Locations, b.Self, b.Total}
		if !f.kept[b.Node] { // its total is a part of its ancestor's already
			zeros = slices.Grow(zeros[:0], len(b.Total))[:len(b.Total)]
			moved.Total = zeros
		}
		return visit(&moved)
	})
}

// A frameMap copies frames to another tree as they are needed.
type frameMap struct {
	from, to *Tree
	ids      []FrameID
}

func newFrameMap(from, to *Tree) frameMap {
	return frameMap{from, to, make([]FrameID, len(from.Frames()))}
}

func (m frameMap) of(n Node) FrameID {
	id := &m.ids[m.from.FrameID(n)]
	if *id == 0 {
		*id = m.to.Intern(*m.from.Frame(n))
	}
	return *id
}
