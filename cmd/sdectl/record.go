package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/agent/remote"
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

With -p it samples a running process and its threads: until that exits, the
duration is over or you press Ctrl-C, or, if a command is given, while the
command runs.

A program that runs the agent can also be traced, and have its software-defined
events sampled beside perf events.

Signals and the exit status are as for stat.`,
		Example: `  sdectl record -o run -- ./solver && go tool pprof -top run/` + record.FileName + `
  sdectl record -o run -e cycles@4000Hz,page-faults@1 -- ./solver
  sdectl record -o run -p 4242 -d 5s
  sdectl record -o run -e 'sde:::cache::misses@1,cpu-clock' --trace -- ./server`,
		Annotations: map[string]string{runsProgram: ""},
	}
	options := record.Options{RelaySignals: true}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command's name is its own
	flags.StringVarP(&options.Dir, "output", "o", "", "write the profile in the folder `DIR`")
	events := flags.StringArrayP("events", "e", nil, "sample `EVENTS`, separated by commas, each with @PERIOD or @RATEHz")
	flags.IntVarP(&options.PID, "pid", "p", 0, "sample the running process `PID`")
	flags.FuncP("duration", "d", "with -p, stop after `TIME`, such as 5s", func(text string) (err error) {
		options.Duration, err = parseSeconds(text)
		return err
	})
	flags.BoolVar(&options.Trace, "trace", false, "write DIR/"+remote.TraceFile+" too; the program must run the agent")
	completeFlag(cmd, "duration", cobra.NoFileCompletions)
	completeFlag(cmd, "events", completeEvents(func(e papi.Event) bool {
		return countableFromOutside(e) && !strings.HasPrefix(e.Name, "ebpf:::")
	}))
	completeFlag(cmd, "output", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	completeFlag(cmd, "pid", cobra.NoFileCompletions)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Events = strings.Join(*events, ",")
		switch err := checkTarget(cmd, args, options.PID); {
		case err != nil:
			return err
		case options.Dir == "":
			return usageError(cmd, "name a folder for the profile with -o")
		case flags.Changed("duration") && len(args) > 0:
			return usageError(cmd, "--duration is for -p without a command")
		}
		result, err := recordTarget(cmd, args, options)
		for _, text := range result.Notes {
			note(cmd, "%s", text)
		}
		for _, path := range result.Paths {
			note(cmd, "wrote %s", path)
		}
		if err != nil {
			return err
		}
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
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the files
	return record.Process(ctx, options)
}

// parseSeconds takes a positive duration, in seconds unless it has a unit.
func parseSeconds(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		duration, err = time.ParseDuration(text + "s")
	}
	if err != nil || duration <= 0 {
		return 0, errors.New("it must be a time above 0, such as 5, 5s or 200ms")
	}
	return duration, nil
}
