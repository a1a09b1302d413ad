package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
)

func newInfo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info FILE...",
		Short: "Say what a profile, a store or a trace holds",
		Long: `Info reads and checks a file, or those of a run's processes together.

A trace is complete unless its file was cut off or damaged. Events that the
tracer dropped are counted as lost. Neither changes the exit status.`,
		Example: `  sdectl info run.sdetrace
  sdectl info --format json rank*.sdetrace
  sdectl info --metrics profile.cubex`,
	}
	in, out := newTraceInput(cmd), newOutput(cmd)
	metrics := cmd.Flags().Bool("metrics", false, "list the metrics, with their totals")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := checkNotInput(out.path, paths); err != nil {
			return err
		}
		if *metrics || !load.IsTrace(paths[0]) {
			if in.window != (trace.Window{}) {
				return usageError(cmd, "--from and --to are for a trace's events")
			}
			return profileInfo(cmd, out, paths, *metrics)
		}
		return in.read(cmd, paths, func(s *openTrace) error {
			return out.write(cmd, infoColumns, func(t *table.Writer) error { return addInfo(t, s) })
		})
	}
	return cmd
}

func profileInfo(cmd *cobra.Command, out *output, paths []string, listMetrics bool) error {
	p, err := load.Profile(paths...)
	if err != nil {
		return err
	}
	defer p.Close()
	shape := p.Shape()
	for _, text := range shape.Notes {
		note(cmd, "%s", text)
	}
	if listMetrics {
		columns := []table.Column{{Name: "metric"}, {Name: "unit", Only: table.Programs}, {Name: "total", Number: true}, {Name: "default"}}
		return out.write(cmd, columns, func(t *table.Writer) error { return addMetrics(t, p) })
	}
	columns := append(infoColumns[:4:4], table.Column{Name: "metrics", Number: true}, table.Column{Name: "kind"})
	return out.write(cmd, columns, func(t *table.Writer) error {
		t.Add(len(shape.Locations), shape.Tree.Len()-1, 0, !p.Incomplete, len(shape.Metrics), p.Kind)
		return nil
	})
}

func addMetrics(t *table.Writer, s profile.Source) error {
	shape := s.Shape()
	for i, m := range shape.Metrics {
		own, err := s.Sum(i, nil)
		if err != nil {
			return err
		}
		t.Add(m.Name, m.Unit, quantity(shape.Tree.Totals(own)[profile.Root], m.Unit), i == shape.Default)
	}
	return nil
}

var infoColumns = []table.Column{
	{Name: "locations", Number: true},
	{Name: "contexts", Number: true},
	{Name: "events", Number: true},
	{Name: "complete"},
	{Name: "lost", Number: true},
	{Name: "processes", Number: true},
	{Name: "messages", Number: true},
	{Name: "samples", Number: true},
	{Name: "start", Number: true},
	{Name: "end", Number: true},
}

func addInfo(t *table.Writer, s trace.Stream) error {
	sum, err := trace.Summarize(s)
	if err != nil {
		return err
	}
	defs, status := s.Definitions(), s.Status()
	seconds := func(x float64) table.Shown { return table.Shown{Value: x, Text: termtext.Seconds(x)} }
	t.Add(len(defs.Locations), sum.Contexts, sum.Events, !status.Incomplete, int64(status.Lost), len(defs.Processes),
		sum.ByKind[trace.Send], sum.ByKind[trace.Sample], seconds(defs.Start.Seconds()), seconds(defs.End.Seconds()))
	return nil
}
