package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/table"
)

func newHotPath() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hot-path FILE...",
		Short: "Follow a profile's costliest calls down to where the cost spreads out",
		Example: `  sdectl hot-path cpu.pprof
  sdectl hot-path --threshold 30 --locations 'rank(5)' profile.cubex`,
		Args: needProfiles,
	}
	in, out, threshold := newProfileInput(cmd), newOutput(cmd), percent(0.5)
	cmd.Flags().Var(&threshold, "threshold", "end at the first step with less than this share of its parent")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		v, err := in.view(cmd, profile.TopDown, paths...)
		if err != nil {
			return err
		}
		a, columns := newAmounts(v.Measure, v.Total[profile.Root]), viewColumns()
		if out.format == table.Text {
			columns = []table.Column{a.column("total"), a.shareColumn(), {Name: "of parent", Number: true}, a.column("self"), {Name: "context"}}
		}
		return out.write(cmd, columns, func(t *table.Writer) error {
			for i, n := range v.HotPath(float64(threshold)) {
				if out.format != table.Text {
					addStreamed(t, viewCells(v, n, i+1)...)
					continue
				}
				ofParent := newAmounts(v.Measure, v.Total[v.Tree.Parent(n)]).share(v.Total[n])
				t.Add(a.text(v.Total[n]), a.share(v.Total[n]), ofParent, a.text(v.Self[n]), shortName(v.Tree.Frame(n)))
			}
			return nil
		})
	}
	return cmd
}
