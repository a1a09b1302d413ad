package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/waits"
	"github.com/sdekit/sdekit/internal/placenames"
	"github.com/sdekit/sdekit/internal/table"
)

func newCriticalPath() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "critical-path TRACE...",
		Short: "List the code that sets how long a run takes",
		Long: `List the code on the critical path: the chain of work, from one rank or goroutine to the
next, that nothing else was holding up. Only what is on it can shorten the run. Imbalance is
the time that sharing a context's work evenly among the locations would take off the path.`,
		Example: `  sdectl critical-path trace.out
  sdectl tree --metric critical_path run.otf2`,
	}
	in, out := newTraceInput(cmd).withLocations(cmd), newOutput(cmd)
	top := newTopRows(cmd, out)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		r, err := analyzeWaits(cmd, in, paths)
		if err != nil {
			return err
		}
		names, values, imbalances := placenames.New(r.Profile.Shape()), r.Values(waits.CriticalPath), map[waits.Place]float64{}
		for _, v := range r.Values(waits.CriticalImbalance) {
			imbalances[v.Place] = v.Seconds
		}
		if len(r.Path) == 0 {
			note(cmd, "no location did any work that the trace shows, so there is no critical path")
		} else if len(values) == 0 {
			note(cmd, "the critical path passes through none of the chosen locations")
		}
		if out.format == table.Text {
			return printCriticalPath(cmd, out, names, values, len(topOf(top, values)), imbalances)
		}
		return out.write(cmd, named("context", "location", "seconds", "imbalance"), func(t *table.Writer) error {
			for _, v := range topOf(top, values) {
				addStreamed(t, names.Path(v.Node), names.Location(v.Location), v.Seconds, imbalances[v.Place])
			}
			return nil
		})
	}
	return cmd
}

func printCriticalPath(cmd *cobra.Command, out *output, names *placenames.Names, values []waits.Value, shown int, imbalances map[waits.Place]float64) error {
	sum := func(values []waits.Value) (seconds, imbalance float64) {
		for _, v := range values {
			seconds, imbalance = seconds+v.Seconds, imbalance+imbalances[v.Place]
		}
		return seconds, imbalance
	}
	whole, _ := sum(values)
	a := newSeconds(whole)
	columns := []table.Column{a.column("time"), a.shareColumn(), a.column("imbalance"), {Name: "location"}, {Name: "context"}}
	return out.write(cmd, columns, func(t *table.Writer) error {
		add := func(values []waits.Value, location, context string) {
			seconds, imbalance := sum(values)
			t.Add(a.text(seconds), a.share(seconds), a.text(imbalance), location, context)
		}
		for i, v := range values[:shown] {
			add(values[i:i+1], names.ShortLocation(v.Location), names.Short(v.Node))
		}
		if shown < len(values) {
			add(values[shown:], "", moreRows(len(values)-shown))
		}
		add(values, "", "the whole path")
		return nil
	})
}
