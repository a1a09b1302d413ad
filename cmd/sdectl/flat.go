package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/table"
)

func newFlat() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flat FILE...",
		Short: "List a profile's functions by cost",
		Long: `List a profile's functions, summed over contexts and locations. Self is a function's
own cost. Total includes what it calls, and counts recursion once.`,
		Example: `  sdectl flat cpu.pprof
  sdectl flat --by-total --hide-internals mpi --locations 'rank(0-7)' hpctoolkit-database
  sdectl flat --metric 'PAPI_TOT_INS / PAPI_TOT_CYC' --format csv profile.cubex`,
		Args: needProfiles,
	}
	in, out := newProfileInput(cmd).functionsOnly(cmd), newOutput(cmd)
	top := newTopRows(cmd, out)
	byTotal := cmd.Flags().Bool("by-total", false, "sort by total, not by self")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		v, err := in.view(cmd, profile.Flat, paths...)
		if err != nil {
			return err
		}
		rows := flatRows(v.Tree, v.Self[profile.Root], v.Has)
		if *byTotal {
			v.Tree.Sort(rows, v.Total, v.Self)
		} else {
			v.Tree.Sort(rows, v.Self, v.Total)
		}
		rows, rest := top.cut(rows)
		if out.format == table.Text {
			return printFlat(cmd, out, v, rows, rest)
		}
		return out.write(cmd, named("name", "self", "total"), func(t *table.Writer) error {
			for _, n := range rows {
				addStreamed(t, v.Tree.Frame(n).Name, v.Self[n], v.Total[n])
			}
			return nil
		})
	}
	return cmd
}

// flatRows lists the nodes that have values. The root is one only if it has a cost of its own.
func flatRows(t *profile.Tree, rootSelf float64, has func(profile.Node) bool) []profile.Node {
	rows := slices.DeleteFunc(t.Children().Of(profile.Root), func(n profile.Node) bool { return !has(n) })
	if rootSelf > 0 || rootSelf < 0 {
		rows = append(rows, profile.Root)
	}
	return rows
}

func printFlat(cmd *cobra.Command, out *output, v *profile.View, rows, rest []profile.Node) error {
	a := newAmounts(v.Measure, v.Total[profile.Root])
	columns := []table.Column{a.column("self"), a.shareColumn(), a.column("total"), a.shareColumn(), {Name: "name"}}
	return out.write(cmd, columns, func(t *table.Writer) error {
		for _, n := range rows {
			t.Add(a.text(v.Self[n]), a.share(v.Self[n]), a.text(v.Total[n]), a.share(v.Total[n]), shortName(v.Tree.Frame(n)))
		}
		if len(rest) > 0 {
			self := 0.0
			for _, n := range rest {
				self += v.Self[n]
			}
			if v.Measure.Derived() {
				t.Add("", "", "", "", moreRows(len(rest)))
			} else {
				t.Add(a.text(self), a.share(self), "", "", moreRows(len(rest)))
			}
		}
		t.Add("", "", a.text(a.whole), a.share(a.whole), a.wholeName())
		return nil
	})
}

// topRows is the flag --top, whose default applies to people alone.
type topRows struct {
	limit limit
	cmd   *cobra.Command
	out   *output
}

func newTopRows(cmd *cobra.Command, out *output) *topRows { return newTopRowsUpTo(cmd, out, 20) }

func newTopRowsUpTo(cmd *cobra.Command, out *output, rows limit) *topRows {
	top := &topRows{rows, cmd, out}
	cmd.Flags().VarP(&top.limit, "top", "n", "show N rows, or all for 0; csv and json have all unless it is given")
	return top
}

// count returns 0 for all.
func (t *topRows) count() int {
	if t.out.format == table.Text || t.cmd.Flags().Changed("top") {
		return int(t.limit)
	}
	return 0
}

func (t *topRows) cut(rows []profile.Node) (shown, rest []profile.Node) {
	if n := t.count(); n > 0 && n < len(rows) {
		return rows[:n], rows[n:]
	}
	return rows, nil
}

func moreRows(n int) string {
	return fmt.Sprintf("… %s more; --top 0 shows all", table.Count(int64(n)))
}
