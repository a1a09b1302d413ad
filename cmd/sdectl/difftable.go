package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/table"
)

// A diffTable makes the rows of a difference.
type diffTable struct {
	*profile.Difference
	amounts
	change, ratio *profile.View
	forPeople     bool
}

func newDiffTable(d *profile.Difference, format table.Format) *diffTable {
	whole := max(d.A.Total[profile.Root], d.B.Total[profile.Root])
	return &diffTable{d, newAmounts(d.A.Measure, whole), d.Change(), d.Ratio(), format == table.Text}
}

// has spares people the rows that did not change.
func (d *diffTable) has(n profile.Node) bool {
	if d.forPeople {
		return d.change.Has(n) || d.OnlyIn(n) != ""
	}
	return d.A.Has(n) || d.B.Has(n)
}

var diffColumns = []string{"name", "self", "total", "self_a", "self_b", "total_a", "total_b", "self_ratio", "total_ratio", "only_in"}

func (d *diffTable) cells(n profile.Node) []any {
	return []any{d.Tree.Frame(n).Name, d.change.Self[n], d.change.Total[n], d.A.Self[n], d.B.Self[n], d.A.Total[n], d.B.Total[n],
		d.ratio.Self[n], d.ratio.Total[n], d.OnlyIn(n)}
}

func (d *diffTable) relative(n profile.Node, ratios []float64) string {
	switch ratio := ratios[n]; {
	case d.OnlyIn(n) != "":
		return "only in " + map[string]string{"a": "A", "b": "B"}[d.OnlyIn(n)]
	case ratio >= 0 && ratio < 10 && ratio != 1:
		return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
	case ratio >= 10 && ratio < 1e15:
		return fmt.Sprintf("%.0fx", ratio)
	}
	return ""
}

// textColumns show the sides of one kind of value, and the change of the other.
func (d *diffTable) textColumns(kind, other, name string) []table.Column {
	return []table.Column{d.column(kind + " A"), {Name: kind + " B", Number: true}, {Name: "change", Number: true}, {Number: true},
		{Name: other + " change", Number: true}, {Name: name}}
}

func (d *diffTable) totalCells(n profile.Node, other, name string) []any {
	return []any{d.text(d.A.Total[n]), d.text(d.B.Total[n]), d.signed(d.change.Total[n]), d.relative(n, d.ratio.Total), other, name}
}

func printFlatDiff(cmd *cobra.Command, out *output, d *diffTable, top *topRows) error {
	rows := flatRows(d.Tree, cmp.Or(d.A.Self[profile.Root], d.B.Self[profile.Root]), d.has)
	d.Tree.Sort(rows, d.change.Self, d.change.Total)
	rows, rest := top.cut(rows)
	if !d.forPeople {
		return out.write(cmd, named(diffColumns...), func(t *table.Writer) error {
			for _, n := range rows {
				addStreamed(t, d.cells(n)...)
			}
			return nil
		})
	}
	return out.write(cmd, d.textColumns("self", "total", "name"), func(t *table.Writer) error {
		for _, n := range rows {
			t.Add(d.text(d.A.Self[n]), d.text(d.B.Self[n]), d.signed(d.change.Self[n]), d.relative(n, d.ratio.Self),
				d.signed(d.change.Total[n]), shortName(d.Tree.Frame(n)))
		}
		if len(rest) > 0 {
			t.Add("", "", "", "", "", moreRows(len(rest)))
		}
		t.Add(d.totalCells(profile.Root, "", d.wholeName())...)
		return nil
	})
}

func printTreeDiff(cmd *cobra.Command, out *output, d *diffTable, top *topRows) error {
	o := newOutline(d.Tree, d.change.Total, d.has, top.count())
	if !d.forPeople {
		return out.write(cmd, named(slices.Concat(diffColumns, contextColumns)...), func(t *table.Writer) error {
			for n, b := range o.nodes() {
				addStreamed(t, append(d.cells(n), contextCells(d.Tree, n, b.depth)...)...)
			}
			return nil
		})
	}
	return out.write(cmd, d.textColumns("total", "self", "context"), func(t *table.Writer) error {
		for n, label := range o.labels(d.wholeName()) {
			t.Add(d.totalCells(n, d.signed(d.change.Self[n]), label)...)
		}
		if o.omitted > 0 {
			t.Add("", "", "", "", "", moreRows(o.omitted))
		}
		return nil
	})
}
