package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/waits"
	"github.com/sdekit/sdekit/internal/placenames"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
)

func newWaits() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "waits TRACE...",
		Short: "Find the code that makes others wait",
		Long: `Find where ranks or goroutines waited for each other, and charge that time to the code
that was late. The table lists the root causes; csv and json have every context's waiting
and costs. With --locations, only the waiting of those locations is explained.`,
		Example: `  sdectl waits trace.out
  sdectl waits --from 2s --locations 'rank(0-7)' run.otf2
  sdectl tree --metric delay_long run.otf2`,
	}
	in, out := newTraceInput(cmd).withLocations(cmd), newOutput(cmd)
	top := newTopRowsUpTo(cmd, out, 5)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		r, err := analyzeWaits(cmd, in, paths)
		if err != nil {
			return err
		}
		if out.format == table.Text {
			return printCauses(cmd, out, r, top)
		}
		names := placenames.New(r.Profile.Shape())
		return out.write(cmd, named("metric", "context", "location", "seconds"), func(t *table.Writer) error {
			var metrics []string
			for k := range waits.Kinds {
				metrics = append(metrics, k.String())
			}
			for _, metric := range append(metrics, waits.DelayShort, waits.DelayLong) {
				for _, v := range topOf(top, r.Values(metric)) {
					addStreamed(t, metric, names.Path(v.Node), names.Location(v.Location), v.Seconds)
				}
			}
			return nil
		})
	}
	return cmd
}

func analyzeWaits(cmd *cobra.Command, in *traceInput, paths []string) (r *waits.Result, err error) {
	err = in.read(cmd, paths, func(t *openTrace) error {
		r, err = waits.Analyze(t, t.chosen)
		if err == nil && t.Definitions().Unlinked() {
			note(cmd, "the trace has no messages or barriers, so no wait has a cause and the critical path is only the last location to work; try sdectl blame")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, text := range r.Notes {
		note(cmd, "%s", text)
	}
	return r, nil
}

func topOf[T any](top *topRows, rows []T) []T {
	if n := top.count(); n > 0 && n < len(rows) {
		return rows[:n]
	}
	return rows
}

func newSeconds(whole float64) amounts {
	return newAmounts(profile.Measure{Metric: profile.Metric{Unit: "s"}}, whole)
}

var waitedFor = [waits.Kinds]string{"for late senders", "for late receivers", "at barriers", "at all-to-all collectives", "at broadcasts and reductions"}

func printCauses(cmd *cobra.Command, out *output, r *waits.Result, top *topRows) error {
	a, describe := newSeconds(r.Waited.Sum()), r.Describer()
	return out.write(cmd, []table.Column{a.column("waiting"), a.shareColumn(), {Name: "why"}}, func(t *table.Writer) error {
		add := func(seconds float64, text string) { t.Add(a.text(seconds), a.share(seconds), text) }
		if a.whole == 0 {
			add(0, "no location waited for another")
			return nil
		}
		shown, rest := topOf(top, r.Causes), 0.0
		for _, c := range shown {
			add(c.Cost(), describe(&c))
		}
		for _, c := range r.Causes[len(shown):] {
			rest += c.Cost()
		}
		if rest > 0 {
			add(rest, moreRows(len(r.Causes)-len(shown)))
		}
		if r.Unexplained > 1e-9*a.whole {
			add(r.Unexplained, "has no cause in the trace")
		}
		t.Add("", "", "")
		for k, seconds := range r.Waited {
			if indirect := r.Indirect[k]; indirect > 0 {
				add(seconds, fmt.Sprintf("%s, %s of it indirectly", waitedFor[k], termtext.Roughly(indirect)))
			} else if seconds > 0 {
				add(seconds, waitedFor[k])
			}
		}
		add(a.whole, "all waiting")
		return nil
	})
}
