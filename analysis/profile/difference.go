package profile

import "math"

// A Difference is two views on one tree. A node that one lacks is 0 there,
// or NaN for a formula.
type Difference struct {
	Tree *Tree
	A, B *View
}

// Compare lines up two views of the same kind by their paths.
func Compare(a, b *View) *Difference {
	tree := NewTree()
	tree.Grow(max(a.Tree.Len(), b.Tree.Len()))
	inA, inB := tree.Graft(a.Tree), tree.Graft(b.Tree)
	return &Difference{tree, a.moved(tree, inA), b.moved(tree, inB)}
}

func (v *View) moved(tree *Tree, to []Node) *View {
	move := func(values []float64) []float64 {
		moved := make([]float64, tree.Len())
		if v.Measure.Derived() {
			for n := range moved {
				moved[n] = math.NaN()
			}
		}
		for n, x := range values {
			moved[to[n]] = x
		}
		return moved
	}
	return &View{tree, v.Measure, move(v.Self), move(v.Total)}
}

// Change returns B minus A.
func (d *Difference) Change() *View {
	return d.apply(func(a, b float64) float64 { return b - a })
}

// Ratio returns B over A, which is infinite or NaN where A is 0.
func (d *Difference) Ratio() *View {
	return d.apply(func(a, b float64) float64 { return b / a })
}

func (d *Difference) apply(f func(a, b float64) float64) *View {
	v := &View{d.Tree, d.A.Measure, make([]float64, d.Tree.Len()), make([]float64, d.Tree.Len())}
	for n := range v.Self {
		v.Self[n], v.Total[n] = f(d.A.Self[n], d.B.Self[n]), f(d.A.Total[n], d.B.Total[n])
	}
	return v
}

// OnlyIn returns "a" or "b" for a node that has values on that side alone, and otherwise "".
func (d *Difference) OnlyIn(n Node) string {
	switch inA := d.A.Has(n); {
	case inA == d.B.Has(n):
		return ""
	case inA:
		return "a"
	default:
		return "b"
	}
}

// Regressions returns the nodes whose total grew by more than a share of what it was,
// and by at least floor, a share of the larger whole. The root is among them if the whole grew so.
func (d *Difference) Regressions(share, floor float64) (nodes []Node) {
	least := floor * max(math.Abs(d.A.Total[Root]), math.Abs(d.B.Total[Root]))
	for n, before := range d.A.Total {
		const rounding = 1e-12 // of sums that were added in another order
		if growth := d.B.Total[n] - before; growth > (share+rounding)*math.Abs(before) && growth >= least {
			nodes = append(nodes, Node(n))
		}
	}
	return nodes
}
