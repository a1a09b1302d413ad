package main

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// An outline is the part of a tree that a command prints, with the largest children first.
type outline struct {
	tree    *profile.Tree
	sizes   []float64 // of the largest value in each subtree
	shown   []bool
	cut     []bool // some of a node's children are omitted
	omitted int
}

// newOutline shows the nodes that have values, and their ancestors.
// With a count other than 0, it shows only so many of the largest.
func newOutline(t *profile.Tree, values []float64, has func(profile.Node) bool, count int) *outline {
	o := &outline{tree: t, sizes: make([]float64, t.Len()), shown: make([]bool, t.Len()), cut: make([]bool, t.Len())}
	var candidates []float64
	for n := profile.Node(t.Len() - 1); n > profile.Root; n-- {
		if size := math.Abs(values[n]); size > o.sizes[n] {
			o.sizes[n] = size
		}
		if o.shown[n] = o.shown[n] || has(n); o.shown[n] {
			parent := t.Parent(n)
			o.shown[parent], o.sizes[parent] = true, max(o.sizes[parent], o.sizes[n])
			candidates = append(candidates, o.sizes[n])
		}
	}
	if o.shown[profile.Root] = true; count == 0 || len(candidates) <= count {
		return o
	}
	o.omitted = len(candidates) - count
	slices.Sort(candidates)
	least, ties := candidates[o.omitted], 0
	for _, size := range candidates[o.omitted:] {
		if size == least {
			ties++
		}
	}
	for n := profile.Node(1); int(n) < t.Len(); n++ { // parents come first, so they win ties
		if o.shown[n] && o.sizes[n] == least && ties > 0 {
			ties--
		} else if o.shown[n] && o.sizes[n] <= least {
			o.shown[n], o.cut[t.Parent(n)] = false, true
		}
	}
	return o
}

// A branch is a node's place in an outline.
type branch struct {
	depth      int
	only, last bool // of its siblings
}

// nodes begins with the root.
func (o *outline) nodes() iter.Seq2[profile.Node, branch] {
	return func(yield func(profile.Node, branch) bool) {
		children := o.tree.Children()
		var families [][]profile.Node // the shown children of each ancestor
		for n, depth := range children.Preorder() {
			if !o.shown[n] {
				continue
			}
			b := branch{depth: depth}
			if depth > 0 {
				siblings := families[depth-1]
				b.only, b.last = len(siblings) == 1, siblings[len(siblings)-1] == n
			}
			o.tree.Sort(children.Of(n), o.sizes)
			families = append(families[:depth], slices.DeleteFunc(slices.Clone(children.Of(n)), func(c profile.Node) bool { return !o.shown[c] }))
			if !yield(n, b) {
				return
			}
		}
	}
}

// labels draws the tree for people. Past a depth it writes the number, as lines would grow without bound.
func (o *outline) labels(root string) iter.Seq2[profile.Node, string] {
	const deepest = 40
	return func(yield func(profile.Node, string) bool) {
		var margin []string
		for n, b := range o.nodes() {
			label := root
			if n != profile.Root {
				joint, below := "├ ", "│ "
				if b.only {
					joint, below = "└ ", " "
				} else if b.last {
					joint, below = "└ ", "  "
				}
				if b.depth > deepest {
					joint = fmt.Sprintf("[%d] ", b.depth)
				}
				label = strings.Join(margin[:min(b.depth-1, deepest)], "") + joint + shortName(o.tree.Frame(n))
				margin = append(margin[:b.depth-1], below)
			}
			if o.cut[n] {
				label += " …"
			}
			if !yield(n, label) {
				return
			}
		}
	}
}

// contextColumns link a row for programs to its parent's, since whole paths grow with the square of the depth.
var contextColumns = []string{"id", "parent", "depth", "kind", "file", "line"}

func contextCells(t *profile.Tree, n profile.Node, depth int) []any {
	var parent, line any
	if n != profile.Root {
		parent = int(t.Parent(n))
	}
	f := t.Frame(n)
	if f.Line != 0 {
		line = int(f.Line)
	}
	return []any{int(n), parent, depth, f.Kind.String(), f.File, line}
}
