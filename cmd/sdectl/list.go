package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/papi"
)

func newList() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [PATTERN...]",
		Short: "List events, with the reason for any that cannot be counted",
		Long: `List shows the events that match any pattern, or all of them. In a pattern,
* stands for any text. One without :: may match anywhere in a name.

sdectl stat counts the kernel's events: perf::, PAPI_ and ebpf:::. The Go
runtime's, go:::, are read inside a program, with package papi.`,
		Example: `  sdectl list
  sdectl list faults switches
  sdectl list --available 'perf::*'
  sdectl list --format csv 'go:::/gc/*'`,
		ValidArgsFunction: completeEvents(func(papi.Event) bool { return true }),
	}
	out := newOutput(cmd)
	available := cmd.Flags().Bool("available", false, "leave out the events that cannot be counted here")
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		events := papi.Events(globs(patterns)...)
		if len(events) == 0 {
			return fmt.Errorf("no event matches %s", strings.Join(patterns, " or "))
		}
		if *available {
			events = slices.DeleteFunc(events, func(e papi.Event) bool { return e.Err != nil })
		}
		return out.write(cmd, listColumns, func(t *table.Writer) error {
			for _, e := range events {
				addEvent(t, e)
			}
			return nil
		})
	}
	return cmd
}

func globs(patterns []string) []string {
	globs := papi.SplitList(strings.Join(patterns, "\n"))
	for i, pattern := range globs {
		if !strings.Contains(pattern, "::") {
			globs[i] = "*" + pattern + "*"
		}
	}
	return globs
}

var listColumns = []table.Column{
	{Name: "event"},
	{Name: "kind", Only: table.Programs},
	{Name: "unit"},
	{Name: "labels", Only: table.Programs},
	{Name: "available", Only: table.Programs},
	{Name: "help"},
	{Name: "error", Only: table.Programs},
}

func addEvent(t *table.Writer, e papi.Event) {
	help := table.Shown{Value: e.Help, Text: firstSentence(e.Help)}
	if e.Kind == papi.Distribution {
		help.Text += " Read it by statistic, as with :P99."
	}
	if len(e.Labels) > 0 {
		help.Text += " Select by label: {" + strings.Join(e.Labels, "=...,") + "=...}."
	}
	if e.Err != nil {
		help.Text = explain(t, e.Err) + ": " + help.Text
	}
	t.Add(e.Name, e.Kind.String(), e.Unit, strings.Join(e.Labels, ","), e.Err == nil, help, errorText(e.Err))
}
