package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/table"
)

const treeRows = 50

func newTree() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tree FILE...",
		Short: "Show a profile's calling contexts from the top down",
		Example: `  sdectl tree cpu.pprof
  sdectl tree --hide-internals mpi,openmp --no-call-sites --min-share 1 hpctoolkit-database`,
		Args: needProfiles,
	}
	in, out := newProfileInput(cmd), newOutput(cmd)
	top := newTopRowsUpTo(cmd, out, treeRows)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		v, err := in.view(cmd, profile.TopDown, paths...)
		if err != nil {
			return err
		}
		return printTree(cmd, out, v, newOutline(v.Tree, v.Total, v.Has, top.count()))
	}
	return cmd
}

func newCallers() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "callers FILE...",
		Short: "Show who calls a profile's functions, from the bottom up",
		Long: `Show functions with their callers beneath them. A caller's row has the part of the
function's cost that came by way of it. Recursion counts once, at the outermost call.
Without --function, all are shown, by their own cost.`,
		Example: `  sdectl callers --function runtime.mallocgc cpu.pprof
  sdectl callers -f 'MPI_*' --levels 2 profile.cubex`,
		Args: needProfiles,
	}
	in, out := newProfileInput(cmd).functionsOnly(cmd), newOutput(cmd)
	top, functions, levels := newTopRowsUpTo(cmd, out, treeRows), newFunctions(cmd), limit(0)
	cmd.Flags().Var(&levels, "levels", "follow N callers, or all for 0 (default: all with --function, otherwise 1)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(*functions) == 0 && !cmd.Flags().Changed("levels") {
			levels = 1
		}
		v, err := in.view(cmd, func(s profile.Source, m profile.Measure, locations []int32) (*profile.View, error) {
			match, err := functions.in(s)
			if err != nil {
				return nil, err
			}
			return profile.Callers(s, m, locations, match, int(levels))
		}, paths...)
		if err != nil {
			return err
		}
		order := v.Total
		if len(*functions) == 0 {
			order = v.Self // or main would lead
		}
		return printTree(cmd, out, v, newOutline(v.Tree, order, v.Has, top.count()))
	}
	return cmd
}

// functionFlag is the patterns of --function.
type functionFlag []string

func newFunctions(cmd *cobra.Command) *functionFlag {
	return (*functionFlag)(cmd.Flags().StringArrayP("function", "f", nil, "show only the functions that fit `GLOB`; repeatable"))
}

// in returns nil for all. A pattern that fits nothing is taken for a slip.
func (f functionFlag) in(s profile.Source) (func(*profile.Frame) bool, error) {
	if len(f) == 0 {
		return nil, nil
	}
	for _, pattern := range f {
		match := profile.Named(pattern)
		if !slices.ContainsFunc(s.Shape().Tree.Frames(), func(f profile.Frame) bool { return match(&f) }) {
			return nil, fmt.Errorf("no function fits %q, in which * stands for any text; sdectl flat lists them", pattern)
		}
	}
	return profile.Named(f...), nil
}

func printTree(cmd *cobra.Command, out *output, v *profile.View, o *outline) error {
	if out.format != table.Text {
		return out.write(cmd, viewColumns(), func(t *table.Writer) error {
			for n, b := range o.nodes() {
				addStreamed(t, viewCells(v, n, b.depth)...)
			}
			return nil
		})
	}
	a := newAmounts(v.Measure, v.Total[profile.Root])
	columns := []table.Column{a.column("total"), a.shareColumn(), a.column("self"), a.shareColumn(), {Name: "context"}}
	return out.write(cmd, columns, func(t *table.Writer) error {
		for n, label := range o.labels(a.wholeName()) {
			t.Add(a.text(v.Total[n]), a.share(v.Total[n]), a.text(v.Self[n]), a.share(v.Self[n]), label)
		}
		if o.omitted > 0 {
			t.Add("", "", "", "", moreRows(o.omitted))
		}
		return nil
	})
}

func viewColumns() []table.Column {
	return slices.Concat(named("name", "self", "total"), named(contextColumns...))
}

func viewCells(v *profile.View, n profile.Node, depth int) []any {
	return append([]any{v.Tree.Frame(n).Name, v.Self[n], v.Total[n]}, contextCells(v.Tree, n, depth)...)
}
