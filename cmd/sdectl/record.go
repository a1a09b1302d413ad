package main

import (
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler/record"
)

func newRecord() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record -o DIR [flags] [--] COMMAND [ARG...]",
		Short: "Sample the call paths of a command or a running process",
		Long: `Record runs any program and samples it, with its threads and descendants, into
DIR/` + record.FileName + `. It takes Go programs, stripped ones too, and native ones
built with frame pointers. Without -e it samples CPU time at 1000 Hz.

With -p it samples a running process and its threads: until that exits or you
press Ctrl-C, or, if a command is given, while the command runs.

Signals and the exit status are as for stat.`,
		Example: `  sdectl record -o run -- ./solver && go tool pprof -top run/` + record.FileName + `
  sdectl record -o run -e cycles@4000Hz,page-faults@1 -- ./solver
  sdectl record -o run -p 4242 -- sleep 5`,
		Annotations: map[string]string{runsProgram: ""},
	}
	options := record.Options{RelaySignals: true}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command's name is its own
	flags.StringVarP(&options.Dir, "output", "o", "", "write the profile in the folder `DIR`")
	events := flags.StringArrayP("events", "e", nil, "sample perf `EVENTS`, separated by commas, each with @PERIOD or @RATEHz")
	flags.IntVarP(&options.PID, "pid", "p", 0, "sample the running process `PID`")
	completeFlag(cmd, "events", completeEvents(func(e papi.Event) bool {
		return countableFromOutside(e) && !strings.HasPrefix(e.Name, "ebpf:::")
	}))
	completeFlag(cmd, "output", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	completeFlag(cmd, "pid", cobra.NoFileCompletions)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Events = qualify(strings.Join(*events, ","))
		if err := checkTarget(cmd, args, options.PID); err != nil {
			return err
		}
		if options.Dir == "" {
			return usageError(cmd, "name a folder for the profile with -o")
		}
		result, err := recordTarget(cmd, args, options)
		if err != nil {
			return err
		}
		for _, comment := range result.Profile.Comments {
			note(cmd, "%s", comment)
		}
		note(cmd, "wrote %s", result.Path)
		return conclude(cmd, args, result.Result, 1)
	}
	return cmd
}

func recordTarget(cmd *cobra.Command, args []string, options record.Options) (record.Result, error) {
	if len(args) > 0 {
		return record.Command(userProgram(args), options)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return record.Process(ctx, options)
}
