package main

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/table"
)

// regressed is the exit status of diff --fail-above. An error is 1, and a panic 2.
const regressed = 3

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Show what changed from one profile to another",
		Long: `Show B minus A for each function, or each context, with the largest change first.
What one profile lacks counts as 0 there.

With --fail-above the exit status is 3 if the total of the whole or of any row grew by more than that.`,
		Example: `  sdectl diff before.pprof after.pprof
  sdectl diff --tree --hide-internals go before.pprof after.pprof
  sdectl diff --fail-above 10% --floor 2% main.pprof branch.pprof`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 || args[0] == load.Stdin && args[1] == load.Stdin {
				return usageError(cmd, "name two profiles, the earlier one first")
			}
			return nil
		},
	}
	in, out := newProfileInput(cmd).functionsOnly(cmd), newOutput(cmd)
	top, threshold, floor := newTopRowsUpTo(cmd, out, 30), percent(0), percent(0.01)
	asTree := cmd.Flags().Bool("tree", false, "compare calling contexts, not functions")
	cmd.Flags().Var(&threshold, "fail-above", "exit with status 3 if a total grew by more than this")
	cmd.Flags().Var(&floor, "floor", "with --fail-above, ignore growth under this share of the whole")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		of, show, gate := viewer(profile.Flat), printFlatDiff, cmd.Flags().Changed("fail-above")
		if *asTree {
			of, show = profile.TopDown, printTreeDiff
		}
		if cmd.Flags().Changed("floor") && !gate {
			return usageError(cmd, "--floor needs --fail-above")
		}
		d, err := in.compare(cmd, of, [2]string(paths))
		if err != nil {
			return err
		}
		if err := show(cmd, out, newDiffTable(d, out.format), top); err != nil || !gate {
			return err
		}
		return failAbove(cmd, d, threshold, floor)
	}
	return cmd
}

// compare reads two profiles at once, and keeps only a view of each.
func (in *profileInput) compare(cmd *cobra.Command, of viewer, paths [2]string) (*profile.Difference, error) {
	var (
		views [2]*profile.View
		notes [2][]string
		errs  [2]error
		wg    sync.WaitGroup
	)
	for i, path := range paths {
		wg.Go(func() {
			var p *chosenProfile
			if p, errs[i] = in.read(path); errs[i] == nil {
				notes[i] = p.Shape().Notes
				views[i], errs[i] = p.view(of)
			}
		})
	}
	wg.Wait()
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	for i, side := range []string{"A", "B"} {
		for _, text := range notes[i] {
			note(cmd, "%s: %s", side, text)
		}
	}
	if a, b := views[0].Measure, views[1].Measure; a.Unit != b.Unit {
		return nil, fmt.Errorf("%q of %s and %q of %s have different units; choose with --metric", a.Name, paths[0], b.Name, paths[1])
	} else if a.Name != b.Name {
		note(cmd, "comparing %q of A with %q of B", a.Name, b.Name)
	}
	return profile.Compare(views[0], views[1]), nil
}

func failAbove(cmd *cobra.Command, d *profile.Difference, threshold, floor percent) error {
	switch {
	case d.A.Measure.Derived():
		return usageError(cmd, "--fail-above needs a metric, since a formula has no whole to take the floor of")
	case !d.A.Has(profile.Root) || !d.B.Has(profile.Root):
		return errors.New("a profile has no values, so --fail-above has nothing to judge")
	}
	nodes := d.Regressions(float64(threshold), float64(floor))
	if len(nodes) == 0 {
		return nil
	}
	t := newDiffTable(d, table.Text)
	d.Tree.Sort(nodes, t.change.Total)
	const listed = 10
	for _, n := range nodes[:min(listed, len(nodes))] {
		note(cmd, "%s grew from %s to %s (%s)", cmp.Or(shortPath(d.Tree, n), t.wholeName()),
			t.text(d.A.Total[n]), t.withUnit(d.B.Total[n]), t.relative(n, t.ratio.Total))
	}
	note(cmd, "totals that grew by more than %v%%: %d", &threshold, len(nodes))
	return &exitStatus{code: regressed}
}
