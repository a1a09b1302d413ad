package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/instrument"
	"github.com/sdekit/sdekit/internal/table"
)

// summaryRows is the most functions, and the most totals, in a summary.
const summaryRows = 10

// summarizeRun prints on standard error, since standard output is the program's.
func summarizeRun(cmd *cobra.Command, dir string, processes []instrument.Process) {
	if len(processes) == 0 {
		note(cmd, "nothing was measured, so %s has no new results", dir)
		return
	}
	cmd.SetOut(cmd.ErrOrStderr())
	var profiles []string
	for _, p := range processes {
		if slices.Contains(p.Files, remote.ProfileFile) {
			profiles = append(profiles, filepath.Join(p.Dir, remote.ProfileFile))
		}
		if !p.Complete {
			note(cmd, "%s lacks the end of its run: the process ended without stopping the agent", p.Dir)
		}
	}
	if len(profiles) == 0 {
		note(cmd, "there is no profile; sdectl doctor says whether perf events are permitted here")
	} else if err := printTopFunctions(cmd, profiles); err != nil {
		note(cmd, "no summary of the profile: %v", err)
	}
	if err := printTotals(cmd, processes); err != nil {
		note(cmd, "no summary of the totals: %v", err)
	}
	if len(processes) == 1 {
		note(cmd, "wrote %s in %s", strings.Join(processes[0].Files, ", "), dir)
	} else {
		note(cmd, "wrote a folder for each of %d processes in %s", len(processes), dir)
	}
}

func printTopFunctions(cmd *cobra.Command, paths []string) error {
	in := profileInput{reduction: &profile.Reduction{FunctionsOnly: true}}
	v, err := in.view(cmd, profile.Flat, paths...)
	if err != nil {
		return err
	}
	rows := slices.DeleteFunc(flatRows(v.Tree, v.Self[profile.Root], v.Has), func(n profile.Node) bool { return v.Self[n] == 0 })
	if len(rows) == 0 {
		note(cmd, "the run was too short for a sample")
		return nil
	}
	v.Tree.Sort(rows, v.Self, v.Total)
	cmd.PrintErrln()
	return printFlat(cmd, &output{format: table.Text}, v, rows[:min(len(rows), summaryRows)], nil)
}

func printTotals(cmd *cobra.Command, processes []instrument.Process) error {
	var rows [][]any
	for _, p := range processes {
		for _, total := range p.Events {
			name := total.Event
			if strings.HasPrefix(name, "sde:::instrument::calls{") {
				continue // score shows these, and here they would crowd out the program's own
			}
			if len(processes) > 1 {
				name += " in " + p.Program
			}
			rows = append(rows, []any{name, cmp.Or(total.Value.String(), "-"), cmp.Or(total.Error, total.Marks)})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	cmd.PrintErrln()
	out := output{format: table.Text}
	return out.write(cmd, []table.Column{{Name: "event"}, {Name: "total", Number: true}, {}}, func(t *table.Writer) error {
		for _, row := range rows[:min(len(rows), summaryRows)] {
			t.Add(row...)
		}
		if more := len(rows) - summaryRows; more > 0 {
			t.Add("… "+table.Count(int64(more))+" more in totals.json", "", "")
		}
		return nil
	})
}
