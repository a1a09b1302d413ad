package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/instrument/score"
	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
)

func newScore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score DIR",
		Short: "Estimate what tracing functions costs, and write a filter",
		Long: `Score reads a first run with --instrument, estimates the size and overhead of a trace,
and writes a filter that leaves out the small, hot functions.`,
		Example: `  sdectl run --instrument ./... -o first ./cmd/app
  sdectl score first -o app.filter`,
	}
	out := &output{format: table.Text}
	out.addFormatFlag(cmd)
	top := newTopRows(cmd, out)
	filter := cmd.Flags().StringP("output", "o", "", "write the filter to `FILE`")
	target := cmd.Flags().Float64("target", 100*score.DefaultTarget, "let tracing add `PERCENT` to the run's time")
	baseline := cmd.Flags().Duration("baseline", 0, "the run's `TIME` without instrumentation; estimated by default")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, "name one folder of results")
		}
		if !(*target > 0) {
			return usageError(cmd, "--target must be above 0")
		}
		if err := checkNotInput(*filter, args); err != nil {
			return err
		}
		s, err := score.Read(args[0], score.Options{Target: *target / 100, Baseline: *baseline})
		if err != nil {
			return err
		}
		if *filter != "" {
			if err := draft.Write(*filter, s.WriteFilter); err != nil {
				return err
			}
		}
		defer noteScore(cmd, s)
		return printScore(cmd, out, s.Functions, top.count())
	}
	return cmd
}

func printScore(cmd *cobra.Command, out *output, functions []score.Function, rows int) error {
	if rows > 0 {
		functions = functions[:min(rows, len(functions))]
	}
	columns := []table.Column{
		{Name: "visits", Number: true}, {Name: "exact", Only: table.Programs}, {Name: "timed", Number: true},
		{Name: "self", Number: true}, {Name: "per_visit", Number: true}, {Name: "trace", Number: true},
		{Name: "filter"}, {Name: "name"},
	}
	return out.write(cmd, columns, func(t *table.Writer) error {
		for _, f := range functions {
			visits, verdict := table.Shown{Value: f.Visits, Text: table.Count(f.Visits)}, "include"
			if !f.Exact {
				visits.Text = ">= " + visits.Text
			}
			if f.Excluded {
				verdict = "exclude"
			}
			var self, perVisit any
			if f.Timed > 0 {
				self, perVisit = quantity(f.Seconds, "s"), quantity(f.Seconds/float64(f.Timed), "s")
			}
			t.Add(visits, f.Exact, f.Timed, self, perVisit, traceSize(f.TraceBytes()), verdict, f.Name)
		}
		return nil
	})
}

func traceSize(bytes int64) table.Shown {
	return table.Shown{Value: bytes, Text: table.Prefixed(float64(bytes)) + "B"}
}

func noteScore(cmd *cobra.Command, s *score.Score) {
	note(cmd, "processes: %d, which took %s; the baseline without instrumentation is taken as %s",
		s.Processes, termtext.Seconds(s.Measured), termtext.Seconds(s.Baseline))
	estimate := func(title string, e score.Estimate) {
		note(cmd, "%s: %s functions, %s visits, a trace of about %s, overhead up to about %s%%", title,
			table.Count(int64(e.Functions)), table.Count(e.Visits), traceSize(e.TraceBytes).Text, table.Rounded(100*e.Overhead))
	}
	estimate("unfiltered", s.All)
	estimate("filtered", s.Filtered)
	if s.Filtered.Overhead > s.Target {
		note(cmd, "the target is missed: regions that the source declares cannot be filtered")
	}
	if s.Incomplete {
		note(cmd, "the estimates may be too low: a process had not finished, or regions were past the limits on paths")
	}
}
