package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/command"
)

func newStat() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stat [flags] [--] COMMAND [ARG...]",
		Short: "Count the events of a command or a running process",
		Long: `Stat runs any program and counts its events, with those of its threads and
descendants. Without -e it counts CPU time, switches, migrations, page faults,
cycles, instructions and branches, as far as this machine and user can.
A name without a component is perf's: cycles means perf::cycles.
If the program runs the agent, its sde::: and go::: events can be named too.

With -p it counts a running process and its threads: until that exits or you
press Ctrl-C, or, if a command is given, while the command runs.

It passes signals to the command and exits as the command did. The status is 127
if there is no such command, 126 if it cannot be run, and 125 if sdectl fails.`,
		Example: `  sdectl stat -- gzip -k data
  sdectl stat -e page-faults,task-clock -r 10 -- ./solver
  sdectl stat -e 'ipc=PAPI_TOT_INS / PAPI_TOT_CYC' -- ./solver
  sudo sdectl stat -e 'ebpf:::off-cpu,ebpf:::syscalls{name=read}' -- ./solver
  sdectl stat -e sde:::cache::misses,page-faults -- ./server
  sdectl stat -I 500ms --format csv -o counts.csv -- make
  sdectl stat -p 4242 -- sleep 5`,
		Annotations: map[string]string{runsProgram: ""},
	}
	out := newOutput(cmd)
	options := command.Options{RelaySignals: true}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command's name is its own
	flags.StringArrayVarP(&options.Events, "events", "e", nil, "count `EVENTS`, a list; a final ? makes one optional")
	flags.IntVarP(&options.Repeat, "repeat", "r", 1, "run `N` times; show mean and spread")
	flags.FuncP("interval", "I", "show the counts of each `PERIOD`, such as 500ms or 2s", func(text string) (err error) {
		options.Interval, err = parsePeriod(text)
		return err
	})
	flags.IntVarP(&options.PID, "pid", "p", 0, "count the running process `PID`")
	completeFlag(cmd, "events", completeFrom(func(patterns ...string) []papi.Event {
		kernel := slices.DeleteFunc(papi.Events(patterns...), func(e papi.Event) bool { return !countableFromOutside(e) })
		return append(kernel, eventsOf(cmd, options.PID)(patterns...)...)
	}, func(e papi.Event) bool { return e.Err == nil }))
	for _, flag := range []string{"repeat", "interval", "pid"} {
		completeFlag(cmd, flag, cobra.NoFileCompletions)
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkTarget(cmd, args, options.PID); err != nil {
			return err
		}
		switch {
		case options.Repeat < 1:
			return usageError(cmd, "-r must be at least 1")
		case options.Repeat > 1 && (options.Interval > 0 || len(args) == 0):
			return usageError(cmd, "-r needs a command, and does not go with -I")
		case flags.Changed("events") && len(papi.SplitList(strings.Join(options.Events, ","))) == 0:
			return usageError(cmd, "-e names no event")
		}
		for i, list := range options.Events {
			options.Events[i] = eventlist.Qualify(list)
		}
		return stat(cmd, args, options, out)
	}
	return cmd
}

// parsePeriod takes a bare number as milliseconds, as perf stat does.
func parsePeriod(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	period, err := time.ParseDuration(text)
	if err != nil || period < time.Millisecond {
		return 0, errors.New("give a time of 1ms or more, such as 500ms or 2s")
	}
	return period, nil
}

func countableFromOutside(e papi.Event) bool {
	return e.Err == nil && !strings.HasPrefix(e.Name, "go:::") && !strings.HasPrefix(e.Name, "sde:::")
}

func stat(cmd *cobra.Command, args []string, options command.Options, out *output) error {
	// A reader that leaves must not end sdectl while the command runs on.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	layout := statLayout{repeats: options.Repeat > 1, intervals: options.Interval > 0}
	var result command.Result
	err := out.write(cmd, layout.columns(), func(t *table.Writer) (err error) {
		options.OnInterval = layout.intervalWriter(t)
		result, err = measure(cmd, args, options)
		if len(result.Runs) > 0 && !layout.intervals {
			layout.addSummary(t, result.Summary(), out.format == table.Text, options.PID == 0)
		}
		return err
	})
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return err
	}
	if len(result.Runs) > 0 && result.Runs[0].Escaped {
		note(cmd, "%s gains privileges or may not be read, so the kernel does not count its perf events; run sdectl as its owner", args[0])
	}
	return conclude(cmd, args, result, options.Repeat)
}

func measure(cmd *cobra.Command, args []string, options command.Options) (command.Result, error) {
	if len(args) == 0 {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return command.Watch(ctx, options)
	}
	return command.Measure(func() *exec.Cmd { return userProgram(args) }, options)
}

// userProgram returns the command that a shell would run.
func userProgram(args []string) *exec.Cmd {
	program := exec.Command(args[0], args[1:]...)
	if errors.Is(program.Err, exec.ErrDot) {
		program.Err = nil
	}
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	return program
}

// checkTarget checks that a command or the flag -p says what to measure.
func checkTarget(cmd *cobra.Command, args []string, pid int) error {
	switch {
	case cmd.Flags().Changed("pid") && pid <= 0:
		return usageError(cmd, "%d is not a process id", pid)
	case len(args) == 0 && pid == 0:
		return usageError(cmd, "name a command to run, or a process with -p")
	}
	return nil
}

// conclude notes what the results do not show, and returns the command's exit status.
func conclude(cmd *cobra.Command, args []string, result command.Result, repeat int) error {
	if repeat > 1 {
		if runs := result.Summary().Runs; runs < repeat {
			note(cmd, "stopped early: the results cover %d of %d runs", runs, repeat)
		} else if result.Status() != 0 {
			note(cmd, "the results include runs that failed")
		}
	}
	if result.Status() == 0 {
		return nil
	}
	status := &exitStatus{code: result.Status()}
	switch killer := command.KilledBy(result.Runs[len(result.Runs)-1].State); killer {
	case nil, syscall.SIGPIPE:
	case result.Signal:
		status.signal = killer
	default:
		note(cmd, "%s died of a signal: %v", args[0], killer)
	}
	return status
}
