// Scheduler-demo runs chains of forks and joins on a work-stealing scheduler,
// and prints the scheduler's own events beside the kernel's and the processor's.
// Its subcommands study that scheduler.
//
// Package forkjoin is the library's side of sdekit, and this program is the
// application's. See docs/scheduler-demo.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/sdekit/sdekit/agent"
)

// A command is the program's default action or one of its subcommands.
type command struct {
	name, summary string
	// define declares the flags, and returns what to do once they are parsed.
	define func(flags *flag.FlagSet) (run func(out io.Writer) error)
}

var subcommands = []command{
	{"sweep", "plot time and events against the length of the workers' queues", defineSweep},
	{"incidents", "say what the workers were doing while several idled, and at steals", defineIncidents},
	{"overhead", "measure what each kind of instrumentation costs", defineOverhead},
}

func main() { os.Exit(execute(os.Args[1:], os.Stdout, os.Stderr)) }

func execute(args []string, out, errOut io.Writer) (status int) {
	defer agent.Start().Stop()
	chosen := command{summary: "run the workload once, and print its events", define: defineRun}
	if i := slices.IndexFunc(subcommands, func(c command) bool { return len(args) > 0 && c.name == args[0] }); i >= 0 {
		chosen, args = subcommands[i], args[1:]
	}
	flags := flag.NewFlagSet(strings.TrimSpace("scheduler-demo "+chosen.name), flag.ContinueOnError)
	flags.SetOutput(errOut)
	flags.Usage = func() { chosen.printUsage(flags) }
	run := chosen.define(flags)
	switch err := flags.Parse(args); {
	case err == flag.ErrHelp: //nolint:errorlint // Parse does not wrap it
		return 0
	case err != nil:
		return 2
	case flags.NArg() > 0:
		fmt.Fprintf(errOut, "unexpected argument %q\n", flags.Arg(0))
		flags.Usage()
		return 2
	}
	if err := run(out); err != nil {
		fmt.Fprintln(errOut, "scheduler-demo:", err)
		return 1
	}
	return 0
}

func (c command) printUsage(flags *flag.FlagSet) {
	out := flags.Output()
	fmt.Fprintf(out, "%s [flags]: %s\n\n", flags.Name(), c.summary)
	flags.PrintDefaults()
	if c.name == "" {
		fmt.Fprintln(out, "\nSubcommands, which come before their flags:")
		for _, sub := range subcommands {
			fmt.Fprintf(out, "  %-10s %s\n", sub.name, sub.summary)
		}
	}
}

// interruptible returns a context that the first interrupt cancels. A second ends the program.
func interruptible() (ctx context.Context, stop func()) {
	ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
