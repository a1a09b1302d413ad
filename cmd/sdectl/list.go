package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/command"
)

func newList() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [PID] [PATTERN...] [-- COMMAND [ARG...]]",
		Short: "List events, with the reason for any that cannot be counted",
		Long: `List shows the events that match any pattern, or all of them. In a pattern,
* stands for any text. One without :: may match anywhere in a name.

With a process id or a command, it shows the events that the program's libraries
declare, and its go::: events if a pattern asks. The program must run the agent.
A command runs, with its output on standard error, until it exits, you press
Ctrl-C, or the time of --for is up.`,
		Example: `  sdectl list
  sdectl list faults switches
  sdectl list --available 'perf::*'
  sdectl list --format csv 'go:::/gc/*'
  sdectl list 4242
  sdectl list --for 2s -- ./server`,
		ValidArgsFunction: completeList,
	}
	out := newOutput(cmd)
	available := cmd.Flags().Bool("available", false, "leave out the events that cannot be counted here")
	var limit time.Duration
	cmd.Flags().Func("for", "end the command after `PERIOD`, such as 500ms or 2s", func(text string) (err error) {
		limit, err = parsePeriod(text)
		return err
	})
	completeFlag(cmd, "for", cobra.NoFileCompletions)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		events, err := findEvents(cmd, args, limit)
		if err != nil {
			return err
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

func completeList(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	list := papi.Events
	if pid, _, ok := cutPID(args); ok {
		list = eventsOf(cmd, pid)
	}
	return completeFrom(list, func(papi.Event) bool { return true })(cmd, args, typed)
}

// cutPID takes a process id off the front of the arguments, if there is one.
func cutPID(args []string) (pid int, rest []string, ok bool) {
	if len(args) > 0 {
		if pid, err := strconv.Atoi(strings.TrimSpace(args[0])); err == nil {
			return pid, args[1:], true
		}
	}
	return 0, args, false
}

func findEvents(cmd *cobra.Command, args []string, limit time.Duration) (events []papi.Event, err error) {
	var program []string
	dash := cmd.ArgsLenAtDash()
	if dash >= 0 {
		args, program = args[:dash], args[dash:]
	}
	pid, patterns, running := cutPID(args)
	if len(patterns) == 0 && (running || dash >= 0) {
		patterns = []string{"sde:::*"}
	}
	switch {
	case dash >= 0 && (running || len(program) == 0):
		return nil, usageError(cmd, "give either a process id, or a command after --")
	case dash >= 0:
		events, err = commandEvents(cmd, program, programGlobs(patterns), limit)
	case limit > 0:
		return nil, usageError(cmd, "--for needs a command")
	case running:
		var client *remote.Client
		if client, err = remote.Dial(pid); err == nil {
			events, err = client.Events(cmd.Context(), programGlobs(patterns)...)
		}
	default:
		events = papi.Events(globs(patterns)...)
	}
	if err == nil && len(events) == 0 {
		err = fmt.Errorf("no event matches %s", strings.Join(patterns, " or "))
	}
	return events, err
}

func commandEvents(cmd *cobra.Command, args, patterns []string, limit time.Duration) ([]papi.Event, error) {
	ctx := cmd.Context()
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	} else {
		defer time.AfterFunc(3*time.Second, func() {
			note(cmd, "%s is still running; press Ctrl-C to end it and see its events, or use --for", args[0])
		}).Stop()
	}
	program := userProgram(args)
	program.Stdout = program.Stderr // the list is the result
	return command.List(ctx, program, patterns...)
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

// programGlobs is globs for a program's own events.
func programGlobs(patterns []string) []string {
	all := globs(patterns)
	for i, pattern := range all {
		all[i] = inFull(pattern)
	}
	return all
}

// inFull restores the sde::: that top's page leaves off a name.
func inFull(name string) string {
	name = strings.TrimSpace(name)
	first, rest, ok := strings.Cut(name, "::")
	if !ok || strings.HasPrefix(rest, ":") || strings.EqualFold(first, "perf") || strings.Contains(first, "*") {
		return name
	}
	return "sde:::" + name
}

var listColumns = []table.Column{
	{Name: "event"},
	{Name: "kind", Only: table.Programs},
	{Name: "unit"},
	{Name: "labels", Only: table.Programs},
	{Name: "available", Only: table.Programs},
	{Name: "help"},
	{Name: "error", Only: table.Programs},
	{Name: "writable", Only: table.Programs},
}

func addEvent(t *table.Writer, e papi.Event) {
	help := table.Shown{Value: e.Help, Text: firstSentence(e.Help)}
	if e.Kind == papi.Distribution {
		help.Text += " Read it by statistic, as with :P99."
	}
	if len(e.Labels) > 0 {
		help.Text += " Select by label: {" + strings.Join(e.Labels, "=...,") + "=...}."
	}
	if e.Writable {
		help.Text += " Writable."
	}
	if help.Text = strings.TrimSpace(help.Text); e.Err != nil {
		help.Text = strings.TrimSuffix(explain(t, e.Err)+": "+help.Text, ": ")
	}
	t.Add(e.Name, e.Kind.String(), e.Unit, strings.Join(e.Labels, ","), e.Err == nil, help, errorText(e.Err), e.Writable)
}
