package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/internal/termtext"
	"github.com/sdekit/sdekit/papi"
)

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // there is no such flag
	}
}

// completeEvents completes the last name of a list, from the events that offer accepts.
func completeEvents(offer func(papi.Event) bool) cobra.CompletionFunc {
	return completeFrom(papi.Events, offer)
}

// eventsOf lists a process's events for completion, and none if it has no agent.
func eventsOf(cmd *cobra.Command, pid int) func(...string) []papi.Event {
	return func(patterns ...string) (events []papi.Event) {
		if client, err := remote.Dial(pid); err == nil {
			events, _ = client.Events(cmd.Context(), patterns...) // a shell has no place for the error
		}
		// A name or help text from another program must not end a line of the shell's protocol.
		for i := range events {
			events[i].Help = termtext.Printable(events[i].Help)
		}
		return events
	}
}

func completeFrom(list func(patterns ...string) []papi.Event, offer func(papi.Event) bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		start := strings.LastIndexAny(typed, ",= ") + 1
		for _, e := range list(typed[start:] + "*") {
			switch {
			case !offer(e):
			case start > 0: // cobra's script for bash drops what has both a comma and a description
				names = append(names, typed[:start]+e.Name)
			default:
				names = append(names, cobra.CompletionWithDesc(e.Name, firstSentence(e.Help)))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
