package caliper

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// column finds the first of some columns that the table has, or is -1.
func (t *table) column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(t.columns, name); i >= 0 {
			return i
		}
	}
	return -1
}

// label is the text of the node that a row has in a column, if it has one.
func (t *table) label(row []cell, column int) string {
	if column < 0 || t.about[column].IsValue || row[column].missing() {
		return ""
	}
	return t.nodes[int(row[column])].Label
}

// contexts returns the context of each row, which is the root if it has no path.
func (t *table) contexts(tree *profile.Tree) ([]profile.Node, error) {
	column, module := t.column("source.function#callpath.address", "path"), t.column("module#cali.sampler.pc")
	if column < 0 || t.about[column].IsValue {
		return nil, errors.New(`it has no call paths: no column "path" or "source.function#callpath.address" refers to nodes`)
	}
	used, modules := make([]bool, len(t.nodes)), make([]string, len(t.nodes))
	for _, row := range t.rows {
		if c := row[column]; !c.missing() {
			used[int(c)], modules[int(c)] = true, t.label(row, module)
		}
	}
	for i, n := range slices.Backward(t.nodes) {
		if used[i] && n.Parent != nil {
			used[*n.Parent] = true
		}
	}
	byIndex, nodes := make([]profile.Node, len(t.nodes)), make([]profile.Node, len(t.rows))
	for i, n := range t.nodes {
		if parent := profile.Root; used[i] {
			if n.Parent != nil {
				parent = byIndex[*n.Parent]
			}
			byIndex[i] = tree.Child(parent, tree.Intern(profile.Frame{Name: n.Label, Module: modules[i]}))
		}
	}
	for i, row := range t.rows {
		if c := row[column]; !c.missing() {
			nodes[i] = byIndex[int(c)]
		}
	}
	t.splitByLine(tree, nodes)
	return nodes, nil
}

// splitByLine moves the rows of a function that was sampled on several lines to those lines.
func (t *table) splitByLine(tree *profile.Tree, nodes []profile.Node) {
	column := t.column("sourceloc#cali.sampler.pc")
	first, several := make([]string, tree.Len()), make([]bool, tree.Len())
	for i, n := range nodes {
		if place := t.label(t.rows[i], column); first[n] == "" {
			first[n] = place
		} else if place != first[n] && n != profile.Root {
			several[n] = true
		}
	}
	for i, n := range nodes {
		place := t.label(t.rows[i], column)
		if colon := strings.LastIndexByte(place, ':'); several[n] && colon >= 0 {
			line, _ := strconv.ParseInt(place[colon+1:], 10, 32) // 0 is unknown
			nodes[i] = tree.Child(n, tree.Intern(profile.Frame{Name: path.Base(place), File: place[:colon], Line: int32(line), Kind: profile.Line}))
		}
	}
}

// locations returns the location of each row.
func (t *table) locations(b *profile.Builder) ([]int32, error) {
	columns := [...]int{t.column(rankColumns...), t.column(threadColumns...)}
	locations := make([]int32, len(t.rows))
	for i, row := range t.rows {
		l := profile.Nowhere
		for j, level := range [...]*int64{&l.Rank, &l.Thread} {
			column := columns[j]
			if column < 0 || row[column].missing() {
				continue
			}
			id := float64(row[column])
			if !t.about[column].IsValue {
				if n, err := strconv.ParseUint(t.label(row, column), 10, 63); err == nil {
					id = float64(n)
				} else {
					id = -1
				}
			}
			if id < 0 || id > 1<<53 || id != math.Trunc(id) {
				return nil, fmt.Errorf("row %d has a bad %s", i, t.columns[column])
			}
			*level = int64(id)
		}
		locations[i] = b.AddLocation(l)
	}
	return locations, nil
}
