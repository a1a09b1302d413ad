package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/chart"
	"github.com/sdekit/sdekit/analysis/efficiency"
	"github.com/sdekit/sdekit/internal/table"
)

func numberColumns(only table.Audience, names ...string) (columns []table.Column) {
	for _, name := range names {
		columns = append(columns, table.Column{Name: name, Number: true, Only: only})
	}
	return columns
}

func factorCell(x float64) any {
	if math.IsNaN(x) {
		return nil
	}
	return table.Shown{Value: x, Text: fmt.Sprintf("%.1f%%", 100*x)}
}

func timeCell(d time.Duration) any {
	return table.Shown{Value: d.Seconds(), Text: table.Rounded(d.Seconds()) + " s"}
}

var (
	factorColumns = numberColumns(0, "parallel", "load_balance", "serialisation", "transfer")
	clockColumns  = numberColumns(table.Programs, "ideal", "mean_useful", "max_useful")
)

func factorCells(s efficiency.Span) []any {
	return []any{
		factorCell(s.Parallel()), factorCell(s.LoadBalance()), factorCell(s.Serialisation()), factorCell(s.Transfer()),
		s.Ideal.Seconds(), s.MeanUseful.Seconds(), s.MaxUseful.Seconds(),
	}
}

// networkColumns go with networkCells.
func networkColumns(r *efficiency.Result) []table.Column {
	columns := numberColumns(table.Programs, "fitted_latency", "fitted_bandwidth")
	if r.Predicted > 0 {
		columns = append(columns, numberColumns(0, "predicted", "predicted_parallel")...)
	}
	return columns
}

func networkCells(r *efficiency.Result) []any {
	cells := []any{nil, nil}
	if r.FittedFrom > 0 {
		cells[0] = r.Fitted.Latency.Seconds()
	}
	if r.Fitted.Bandwidth > 0 {
		cells[1] = r.Fitted.Bandwidth
	}
	if r.Predicted > 0 {
		cells = append(cells, timeCell(r.Predicted), factorCell(float64(r.MeanUseful)/float64(r.Predicted)))
	}
	return cells
}

func printEfficiency(cmd *cobra.Command, out *output, r *efficiency.Result, plots string) error {
	if err := writeCharts(cmd, plots, map[string]chart.Lines{"efficiency": r.Chart()}); err != nil {
		return err
	}
	note(cmd, "over %s", r.Population())
	if r.FittedFrom > 0 {
		bandwidth := "their sizes do not tell the bandwidth"
		if r.Fitted.Bandwidth > 0 {
			bandwidth = "the bandwidth is " + table.Prefixed(r.Fitted.Bandwidth) + "B/s"
		}
		note(cmd, "by %s messages, the latency is %v and %s", table.Count(r.FittedFrom), r.Fitted.Latency, bandwidth)
	}
	spans := r.Windows
	if spans == nil {
		spans = []efficiency.Span{r.Span}
	}
	// Enough decimals to tell the shortest window's ends apart.
	decimals := min(max(0, 2-int(math.Floor(math.Log10(spans[0].Length().Seconds())))), 9)
	moment := func(d time.Duration) any {
		return table.Shown{Value: d.Seconds(), Text: fmt.Sprintf("%.*f s", decimals, d.Seconds())}
	}
	columns := slices.Concat(numberColumns(0, "start", "end"), factorColumns, clockColumns, numberColumns(table.Programs, "locations"), networkColumns(r))
	return out.write(cmd, columns, func(t *table.Writer) error {
		for _, s := range spans {
			t.Add(slices.Concat([]any{moment(s.Start), moment(s.End)}, factorCells(s), []any{r.Locations}, networkCells(r))...)
		}
		return nil
	})
}

func printScaledEfficiency(cmd *cobra.Command, out *output, runs []efficiency.Scaled, paths []string, plots string) error {
	if err := writeCharts(cmd, plots, map[string]chart.Lines{"efficiency-scaling": efficiency.ScalingChart(runs)}); err != nil {
		return err
	}
	for _, r := range runs {
		if r.Basis != efficiency.Automatic {
			note(cmd, "%s: over %s", paths[r.Index], r.Population())
		}
	}
	columns := slices.Concat(numberColumns(table.Programs, "start", "end"), numberColumns(table.People, "locations", "time"), factorColumns, clockColumns,
		numberColumns(table.Programs, "locations"), networkColumns(runs[0].Result), numberColumns(0, "computation", "global", "speedup"), named("run"))
	return out.write(cmd, columns, func(t *table.Writer) error {
		for _, r := range runs {
			t.Add(slices.Concat([]any{r.Start.Seconds(), r.End.Seconds(), r.Locations, timeCell(r.Length())}, factorCells(r.Span),
				[]any{r.Locations}, networkCells(r.Result), []any{factorCell(r.Computation), factorCell(r.Global()), r.Speedup, paths[r.Index]})...)
		}
		return nil
	})
}
