// Package dot writes a profile's call graph for Graphviz.
package dot

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
)

// Write draws a metric of s, added over its locations. It shows up to 50 functions that have
// at least 0.5% of the whole. A dashed arrow passes through functions that are left out.
func Write(w io.Writer, s profile.Source, metric int) error {
	s, err := profile.Reduce(s, profile.Reduction{FunctionsOnly: true})
	if err != nil {
		return err
	}
	self, err := s.Sum(metric, nil)
	if err != nil {
		return err
	}
	tree, m := s.Shape().Tree, s.Shape().Metrics[metric]
	g := newGraph(tree, self)
	withShare := func(x float64) string { return fmt.Sprintf("%s (%.1f%%)", amount(x, m.Unit), 100*x/g.whole) }

	out := bufio.NewWriter(w)
	title := fmt.Sprintf("%s: %s in all; %d of %d functions", m.Name, amount(g.functions[0].total, m.Unit), len(g.shownFunctions), g.used)
	fmt.Fprintf(out, "digraph calls {\n\tgraph [label=%s labelloc=t fontname=Helvetica fontsize=16 ranksep=0.3]\n", quote(title))
	fmt.Fprint(out, "\tnode [shape=box style=\"filled,rounded\" fontname=Helvetica]\n\tedge [fontname=Helvetica fontsize=10 color=gray35]\n")
	for _, id := range g.shownFunctions {
		f, name := g.functions[id], tree.Frames()[id].Name
		lines := []string{termtext.Shorten(termtext.Printable(name), 44), "total " + withShare(f.total)}
		if f.self != 0 {
			lines = append(lines, "self "+withShare(f.self))
		}
		hue, heat := 0.04, math.Sqrt(math.Abs(f.self)/g.whole) // red, or blue for a saving
		if f.self < 0 {
			hue = 0.58
		}
		fmt.Fprintf(out, "\tf%d [label=%s tooltip=%s fontsize=%.0f fillcolor=\"%.2f %.2f 0.98\"]\n",
			id, quote(lines...), quote(termtext.Shorten(termtext.Printable(name), 1000)), 11+9*heat, hue, 0.7*heat)
	}
	for _, c := range g.shownCalls {
		w, style := g.calls[c], "dashed"
		if w.direct {
			style = "solid"
		}
		share := math.Abs(w.total) / g.whole
		fmt.Fprintf(out, "\tf%d -> f%d [label=%s penwidth=%.1f weight=%.0f style=%s]\n", c.from, c.to, quote(" "+amount(w.total, m.Unit)), 0.7+4*share, 1+50*share, style)
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

func amount(x float64, unit string) string {
	switch unit {
	case "s":
		return termtext.Seconds(x)
	case "By":
		unit = "B"
	}
	return strings.TrimSpace(table.Prefixed(x) + " " + termtext.Printable(unit))
}

// Graphviz expands backslashes and entities in a label.
var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func quote(lines ...string) string {
	for i, line := range lines {
		lines[i] = escapes.Replace(termtext.Printable(line))
	}
	return `"` + strings.Join(lines, `\n`) + `"`
}
