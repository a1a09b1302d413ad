package profile

import "fmt"

// maxCallers bounds a view that can grow with the square of the depth.
const maxCallers = 10_000_000

var errTooManyCallers = fmt.Errorf("there are over %d paths of callers; ask for fewer functions or levels", maxCallers)

// Callers returns a bottom-up view. Under its root are the frames that match, and
// under each node are its callers, to a number of levels, or all if that is 0. A
// node has the part of the matched frame's values that came by way of those callers.
//
// A recursive function counts once, at its outermost call, so a node's callers add
// up to it. The work is the number of matching contexts times the levels.
func Callers(s Source, m Measure, locations []int32, match func(*Frame) bool, levels int) (*View, error) {
	tree, inverted := s.Shape().Tree, NewTree()
	matches, ids := tree.matchFrames(match), newFrameMap(tree, inverted)
	outermost, owners := tree.outermostOwners(matches)

	// A call is an outermost context, with the node of its farthest caller.
	type call struct{ context, end Node }
	var calls []call
	for _, context := range outermost {
		end := Root
		for n, level := context, 0; n != Root && (levels == 0 || level <= levels); n, level = tree.Parent(n), level+1 {
			end = inverted.Child(end, ids.of(n))
		}
		if calls = append(calls, call{context, end}); inverted.Len() > maxCallers {
			return nil, errTooManyCallers
		}
	}
	return newView(s, m, locations, inverted, func(own []float64) (self, total []float64) {
		totals := tree.Totals(own)
		for _, inner := range owners {
			own[inner.outer] += own[inner.context]
		}
		self, total = make([]float64, inverted.Len()), make([]float64, inverted.Len())
		for _, c := range calls {
			self[c.end] += own[c.context]
			total[c.end] += totals[c.context]
		}
		self, total = inverted.Totals(self), inverted.Totals(total)
		self[Root], total[Root] = 0, totals[Root]
		return self, total
	})
}

// A recursion is a context with the outermost one that has its frame.
type recursion struct{ context, outer Node }

// outermostOwners parts the contexts of the matching frames into outermost ones and the rest.
func (t *Tree) outermostOwners(matches []bool) (outermost []Node, inner []recursion) {
	marks, latest := t.outermost(), make([]Node, len(matches))
	for n := range t.Children().Preorder() {
		switch id := t.FrameID(n); {
		case n == Root || !matches[id]:
		case marks[n]:
			outermost, latest[id] = append(outermost, n), n
		default:
			inner = append(inner, recursion{n, latest[id]})
		}
	}
	return outermost, inner
}

// matchFrames asks about each frame once. A nil test accepts all.
func (t *Tree) matchFrames(match func(*Frame) bool) []bool {
	matches := make([]bool, len(t.Frames()))
	for id := range matches {
		matches[id] = match == nil || match(&t.Frames()[id])
	}
	return matches
}
