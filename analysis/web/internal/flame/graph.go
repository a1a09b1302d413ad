package flame

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const (
	maxDepth      = 500 // rows of one picture; a zoom shows the next ones
	coarsestShare = 0.01
)

// A graph is one metric of a run, or of two on one tree.
type graph struct {
	*profile.View
	before   *profile.View // nil for one run
	width    []float64     // by node
	children profile.Children
}

// newGraph gives each context room for its own value in the run where that is larger, so that what vanished is seen.
func newGraph(now, before *profile.View) *graph {
	width := make([]float64, now.Tree.Len())
	for n, x := range now.Self {
		if x = math.Abs(x); before != nil {
			x = max(x, math.Abs(before.Self[n]))
		}
		if x <= math.MaxFloat64 {
			width[n] = x
		}
	}
	return &graph{now, before, now.Tree.Totals(width), now.Tree.Children()}
}

// A picture is the path to a context and what is under it. Each box comes after its
// parent, and after its wider siblings.
type picture struct {
	Boxes []box        `json:"boxes"`
	Names []name       `json:"names"`
	Zoom  profile.Node `json:"zoom"`

	cut bool // some contexts were left out
}

type box struct {
	Node   profile.Node `json:"node"`
	Parent profile.Node `json:"parent"`
	Name   int          `json:"name"`
	Width  float32      `json:"width"` // as a part of the zoom's
	Self   page.Number  `json:"self"`
	Total  page.Number  `json:"total"`
	Before *earlier     `json:"before,omitempty"`
	More   bool         `json:"more,omitempty"` // it has children that were left out
}

type earlier struct {
	Self   page.Number `json:"self"`
	Total  page.Number `json:"total"`
	Change page.Number `json:"change"`
}

type name struct {
	Text  string `json:"text"`
	Group string `json:"group"`
}

// draw keeps the contexts that have at least a share of the zoom's width, or
// more if there would be over a limit of them. It returns the share that it used.
func (g *graph) draw(zoom profile.Node, share float64, limit int) (*picture, float64) {
	for zoom != profile.Root && g.width[zoom] == 0 {
		zoom = g.Tree.Parent(zoom)
	}
	nodes := g.under(zoom, share, limit)
	for ; len(nodes) > limit && share < coarsestShare; nodes = g.under(zoom, share, limit) {
		share = max(2*share, 1e-6)
	}
	if zoom != profile.Root {
		nodes = slices.Concat([]profile.Node{profile.Root}, g.Tree.Path(g.Tree.Parent(zoom)), nodes)
	}
	p, names, kept := &picture{Zoom: zoom}, map[profile.FrameID]int{}, make(map[profile.Node]bool, len(nodes))
	for _, n := range nodes {
		kept[n] = true
	}
	for _, n := range nodes {
		index, known := names[g.Tree.FrameID(n)]
		if f := g.Tree.Frame(n); !known {
			index = len(p.Names)
			names[g.Tree.FrameID(n)], p.Names = index, append(p.Names, name{f.Name, groupOf(f)})
		}
		b := box{Node: n, Parent: g.Tree.Parent(n), Name: index, Self: page.Number(g.Self[n]), Total: page.Number(g.Total[n])}
		if share := g.width[n] / g.width[zoom]; share > 0 {
			b.Width = float32(min(share, 1))
		}
		if g.before != nil {
			b.Before = &earlier{page.Number(g.before.Self[n]), page.Number(g.before.Total[n]), page.Number(g.Total[n] - g.before.Total[n])}
		}
		b.More = slices.ContainsFunc(g.children.Of(n), func(c profile.Node) bool { return g.width[c] > 0 && !kept[c] })
		p.Boxes, p.cut = append(p.Boxes, b), p.cut || b.More
	}
	return p, share
}

// under lists wide contexts row by row, and gives up past a limit.
func (g *graph) under(zoom profile.Node, share float64, limit int) []profile.Node {
	nodes, least := []profile.Node{zoom}, share*g.width[zoom]
	for depth, done := 0, 0; depth < maxDepth && done < len(nodes) && len(nodes) <= limit; depth++ {
		row := nodes[done:]
		done = len(nodes)
		for _, parent := range row {
			first := len(nodes)
			for _, n := range g.children.Of(parent) {
				if g.width[n] > 0 && g.width[n] >= least {
					nodes = append(nodes, n)
				}
			}
			g.Tree.Sort(nodes[first:], g.width)
		}
	}
	return nodes
}

// library matches a Go package, a C++ namespace, or a prefix such as MPI.
var library = regexp.MustCompile(`^(?:[\w.~%-]+/)*[\w%-]+(?:\.|::)|^_*[[:alnum:]]+_`)

// groupOf tells which frames get one colour.
func groupOf(f *profile.Frame) string {
	if f.Kind != profile.Function {
		return ""
	}
	return cmp.Or(library.FindString(f.Name), f.File, f.Module, f.Name)
}

// matches are the frames that a search finds in the whole tree.
type matches struct {
	Frames int         `json:"frames"`
	Total  page.Number `json:"total"` // a match under another counts once
	Share  page.Number `json:"share"`
	Before page.Number `json:"before"`
}

func (g *graph) search(text string) (m matches) {
	text = strings.ToLower(text)
	frames := g.Tree.Frames()
	fits, counted, covered := make([]bool, len(frames)), make([]bool, len(frames)), make([]bool, g.Tree.Len())
	for id, f := range frames {
		fits[id] = strings.Contains(strings.ToLower(f.Name), text)
	}
	for n := profile.Node(1); int(n) < len(covered); n++ {
		id := g.Tree.FrameID(n)
		if fits[id] && !counted[id] && g.width[n] > 0 {
			counted[id] = true
			m.Frames++
		}
		if covered[n] = fits[id] || covered[g.Tree.Parent(n)]; covered[n] {
			if m.Total += page.Number(g.Self[n]); g.before != nil {
				m.Before += page.Number(g.before.Self[n])
			}
		}
	}
	m.Share = m.Total / page.Number(g.Total[profile.Root])
	return m
}
