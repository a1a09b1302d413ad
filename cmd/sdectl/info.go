package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
)

func newInfo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info FILE...",
		Short: "Say what a trace holds, and whether it is complete",
		Long: `Info reads and checks a whole trace, or those of a run's processes together.

A trace is complete unless its file was cut off or damaged. Events that the
tracer dropped are counted as lost. Neither changes the exit status.`,
		Example: `  sdectl info run.sdetrace
  sdectl info --format json rank*.sdetrace`,
	}
	in, out := newTraceInput(cmd), newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := checkNotInput(out.path, paths); err != nil {
			return err
		}
		return in.read(cmd, paths, func(s *sdetrace.Reader) error {
			return out.write(cmd, infoColumns, func(t *table.Writer) error { return addInfo(t, s) })
		})
	}
	return cmd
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
