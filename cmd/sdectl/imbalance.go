package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
)

func newImbalance() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "imbalance FILE...",
		Short: "Show how evenly each function's cost is spread over ranks and threads",
		Long: `Show each function's cost over the locations of a profile. Imbalance is max/mean, so 1 is
even. A location that never ran a function counts as 0. The histogram has ten bins from min to max.`,
		Example: `  sdectl imbalance profile.cubex
  sdectl imbalance --function 'MPI_*' --inclusive --per-rank run.store`,
		Args: needProfiles,
	}
	in, out := newProfileInput(cmd).functionsOnly(cmd), newOutput(cmd)
	top, functions := newTopRows(cmd, out), newFunctions(cmd)
	var options profile.ImbalanceOptions
	cmd.Flags().BoolVar(&options.Inclusive, "inclusive", false, "compare totals, not each function's own cost")
	cmd.Flags().BoolVar(&options.ByContext, "contexts", false, "a row for each context that sdectl tree shows, not for each function")
	cmd.Flags().BoolVar(&options.PerRank, "per-rank", false, "add up the threads and streams of each rank")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		in.reduction.FunctionsOnly = in.reduction.FunctionsOnly && !options.ByContext
		p, err := in.open(cmd, paths...)
		if err != nil {
			return err
		}
		defer p.Close()
		options.Locations, options.Top = p.locations, top.count()
		if options.Match, err = functions.in(p); err != nil {
			return err
		}
		result, err := profile.Imbalance(p.Source, p.measure, options)
		if err != nil {
			return err
		}
		if result.Locations == 1 {
			note(cmd, "there is only one location to compare, so nothing can be uneven")
		}
		if out.format == table.Text {
			return printImbalance(cmd, out, p, result, options.ByContext)
		}
		return writeImbalance(cmd, out, p.Shape().Tree, result, options.ByContext)
	}
	return cmd
}

func writeImbalance(cmd *cobra.Command, out *output, tree *profile.Tree, result *profile.Imbalances, byContext bool) error {
	columns := named("name", "imbalance", "mean", "max", "min", "p25", "p50", "p75", "sum", "worst", "histogram")
	if byContext {
		columns = append(columns, named("id", "context")...)
	}
	return out.write(cmd, columns, func(t *table.Writer) error {
		for _, s := range result.Rows {
			p := s.Percentiles
			cells := []any{tree.Frame(s.Node).Name, s.Imbalance, s.Mean, p[4], p[0], p[1], p[2], p[3], s.Sum,
				strings.Join(worstNames(s), "; "), strings.Trim(fmt.Sprint(s.Histogram), "[]")}
			if byContext {
				cells = append(cells, int(s.Node), shortPath(tree, s.Node))
			}
			addStreamed(t, cells...)
		}
		return nil
	})
}

func printImbalance(cmd *cobra.Command, out *output, p *chosenProfile, result *profile.Imbalances, byContext bool) error {
	largest := 0.0
	for _, s := range result.Rows {
		largest = max(largest, s.Percentiles[4], -s.Percentiles[0])
	}
	a, tree := newAmounts(p.measure, largest), p.Shape().Tree
	columns := []table.Column{{Name: "max/mean", Number: true}, a.column("mean"), {Name: "min", Number: true}, {Name: "median", Number: true},
		{Name: "max", Number: true}, {Name: "histogram"}, {Name: "worst of " + table.Count(int64(result.Locations))}, {Name: "name"}}
	return out.write(cmd, columns, func(t *table.Writer) error {
		for _, s := range result.Rows {
			name, ratio := shortName(tree.Frame(s.Node)), "-"
			if byContext {
				name = shortPath(tree, s.Node)
			}
			if s.Imbalance > 0 {
				ratio = fmt.Sprintf("%.3f", s.Imbalance)
			}
			t.Add(ratio, a.text(s.Mean), a.text(s.Percentiles[0]), a.text(s.Percentiles[2]), a.text(s.Percentiles[4]),
				histogramBars(s.Histogram[:]), briefly(worstNames(s)), name)
		}
		if result.Omitted > 0 {
			t.Add("", "", "", "", "", "", "", moreRows(result.Omitted))
		}
		return nil
	})
}

// histogramBars marks empty bins, so that one straggler among many ranks shows.
func histogramBars(counts []int) string {
	values := make([]float64, len(counts))
	for i, n := range counts {
		values[i] = float64(n)
	}
	bars := []rune(termtext.Sparkline(values))
	for i, n := range counts {
		if n == 0 {
			bars[i] = '·'
		}
	}
	return string(bars)
}

func worstNames(s profile.Spread) (names []string) {
	for _, w := range s.Worst {
		names = append(names, w.Location.String())
	}
	return names
}

// briefly writes "rank 3 thread 0" and "rank 5 thread 1" as "rank.thread 3.0 5.1".
func briefly(locations []string) string {
	var words []string
	previous := ""
	for _, l := range locations {
		var levels, ids []string
		for pair := range slices.Chunk(strings.Fields(l), 2) {
			if len(pair) < 2 || strings.Trim(pair[1], "0123456789") != "" {
				return termtext.Shorten(termtext.Printable(strings.Join(locations[:min(2, len(locations))], ", ")), 50)
			}
			levels, ids = append(levels, pair[0]), append(ids, pair[1])
		}
		if kind := strings.Join(levels, "."); kind != previous {
			words, previous = append(words, kind), kind
		}
		words = append(words, strings.Join(ids, "."))
	}
	return strings.Join(words, " ")
}

// shortPath names a context by its last steps.
func shortPath(t *profile.Tree, n profile.Node) string {
	const steps = 3
	var names []string
	for ; n != profile.Root && len(names) < steps; n = t.Parent(n) {
		names = append(names, shortName(t.Frame(n)))
	}
	if n != profile.Root {
		names = append(names, "…")
	}
	slices.Reverse(names)
	return strings.Join(names, " > ")
}
