package dot

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// What a graph can have and still be read.
const (
	maxFunctions  = 50
	maxCalls      = 100
	functionShare = 0.005
	callShare     = 0.001
)

// A call leads from one function to another. Either may be the root's frame, 0.
type call struct{ from, to profile.FrameID }

// A weight counts each stack once, however often it has the function or the call.
type weight struct {
	self, total float64
	direct      bool // of a call: it occurs with no function left out in between
	open        int  // how often the current path has it
}

func (w *weight) enter(total float64) {
	if w.open++; w.open == 1 {
		w.total += total
	}
}

// A graph is a profile's heaviest functions and the calls among them.
type graph struct {
	whole     float64  // the sum of the values' sizes, as they may be negative
	functions []weight // by frame
	calls     map[call]*weight

	used           int // functions with any value
	shownFunctions []profile.FrameID
	shownCalls     []call
}

func newGraph(tree *profile.Tree, self []float64) *graph {
	g := &graph{functions: make([]weight, len(tree.Frames())), calls: map[call]*weight{}}
	totals, children := tree.Totals(self), tree.Children()
	walk(children, func(n profile.Node) {
		f := &g.functions[tree.FrameID(n)]
		f.self, g.whole = f.self+self[n], g.whole+math.Abs(self[n])
		f.enter(totals[n])
	}, func(n profile.Node) { g.functions[tree.FrameID(n)].open-- })
	shown := g.chooseFunctions()

	type level struct {
		nearest profile.FrameID // that is shown
		call    *weight
	}
	path := []level{{}}
	walk(children, func(n profile.Node) {
		l := level{nearest: path[len(path)-1].nearest}
		if id := tree.FrameID(n); shown[id] {
			if c := (call{l.nearest, id}); c.from != 0 && c.from != c.to {
				if l.call = g.calls[c]; l.call == nil {
					l.call = new(weight)
					g.calls[c] = l.call
				}
				l.call.enter(totals[n])
				l.call.direct = l.call.direct || totals[n] != 0 && tree.FrameID(tree.Parent(n)) == c.from
			}
			l.nearest = id
		}
		path = append(path, l)
	}, func(profile.Node) {
		if call := path[len(path)-1].call; call != nil {
			call.open--
		}
		path = path[:len(path)-1]
	})
	g.chooseCalls()
	return g
}

// walk keeps its own stack, as a tree can be of any depth.
func walk(children profile.Children, enter, leave func(profile.Node)) {
	for todo := []profile.Node{profile.Root}; len(todo) > 0; {
		last := len(todo) - 1
		if n := todo[last]; n < 0 {
			leave(^n)
			todo = todo[:last]
		} else {
			enter(n)
			todo[last] = ^n
			todo = append(todo, children.Of(n)...)
		}
	}
}

// chooseFunctions counts a function's own cost more, lest a long chain of callers crowd out those that do the work.
func (g *graph) chooseFunctions() (shown []bool) {
	for id, f := range g.functions {
		if size := max(math.Abs(f.total), math.Abs(f.self)); id != 0 && size > 0 {
			if g.used++; size >= functionShare*g.whole {
				g.shownFunctions = append(g.shownFunctions, profile.FrameID(id))
			}
		}
	}
	score := func(id profile.FrameID) float64 {
		return math.Abs(g.functions[id].total) + 10*math.Abs(g.functions[id].self)
	}
	slices.SortStableFunc(g.shownFunctions, func(a, b profile.FrameID) int { return cmp.Compare(score(b), score(a)) })
	g.shownFunctions = g.shownFunctions[:min(len(g.shownFunctions), maxFunctions)]
	shown = make([]bool, len(g.functions))
	for _, id := range g.shownFunctions {
		shown[id] = true
	}
	return shown
}

// chooseCalls keeps each function's heaviest caller, and then the heaviest of the rest.
func (g *graph) chooseCalls() {
	size := func(c call) float64 { return math.Abs(g.calls[c].total) }
	called, spare := map[profile.FrameID]bool{}, maxCalls-len(g.shownFunctions)
	for _, c := range slices.SortedFunc(maps.Keys(g.calls), func(a, b call) int {
		return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
	}) {
		if size(c) == 0 || called[c.to] && (spare == 0 || size(c) < callShare*g.whole) {
			continue
		} else if called[c.to] {
			spare--
		}
		called[c.to], g.shownCalls = true, append(g.shownCalls, c)
	}
}
