package main

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/papi"
)

func newSet() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set PID EVENT VALUE",
		Short: "Change a Writable event of a running program",
		Long: `Set stores a whole number in a variable that its library declared with
sde.Writable. The program must run the agent. If several sources share the name,
pick one by label. sdectl list PID shows which events are writable.`,
		Example: `  sdectl set 4242 sde:::cache::limit 5000
  sdectl set 4242 'sde:::cache::limit{cache=users}' -1`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if pid, _, ok := cutPID(args); ok && len(args) == 1 {
				return completeFrom(eventsOf(cmd, pid), func(e papi.Event) bool { return e.Writable })(cmd, args, typed)
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		},
	}
	cmd.Flags().SetInterspersed(false) // a negative value is no flag
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		pid, args, ok := cutPID(args)
		if !ok || len(args) != 2 {
			return usageError(cmd, "give a process id, an event and a value")
		}
		value, err := strconv.ParseInt(strings.TrimSpace(args[1]), 10, 64)
		if err != nil {
			return usageError(cmd, "%q is not a whole number in decimal that fits 64 bits", args[1])
		}
		client, err := remote.Dial(pid)
		if err != nil {
			return err
		}
		return client.Write(cmd.Context(), inFull(args[0]), value)
	}
	return cmd
}
