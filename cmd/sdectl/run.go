package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sdekit/sdekit/instrument"
	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/internal/goargs"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
)

func newRun() *cobra.Command {
	return newGoCommand(instrument.Run, &cobra.Command{
		Use:   "run [-o DIR] [flags] [go flags] PACKAGE [ARG...]",
		Short: "Build and measure a Go program, without editing it",
		Long: `Run is go run with the agent built in. The program's files stay as they are, and
its module need not depend on sdekit. DIR gets a CPU profile and the totals of
every software-defined event, in place of an earlier run's. If there are several
processes, each has a folder there.

Other flags go to the go command, and what follows the package to the program.
Signals and the exit status are as for stat.`,
		Example: `  sdectl run -o run ./cmd/app -port 8080 && sdectl flat run
  sdectl run -o run -e cpu-clock,page-faults@1 -tags prod .
  sdectl run -o run --instrument ./... --trace .`,
	})
}

// newGoCommand completes a command that stands for the go command's of the same name.
func newGoCommand(do func([]string, instrument.Options) (instrument.Result, error), cmd *cobra.Command) *cobra.Command {
	cmd.Annotations = map[string]string{runsProgram: ""}
	cmd.DisableFlagParsing = true // ours are mixed with the go command's
	options := instrument.Options{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, RelaySignals: true}
	var sample, totals []string
	flags, measures := cmd.Flags(), cmd.Name() != "build"
	flags.StringSliceVar(&options.Instrument, "instrument", nil, "make regions of the functions in the packages that `PATTERN` names, such as ./...")
	flags.StringVar(&options.Filter, "filter", "", "leave out the functions that `FILE` excludes; see score")
	if measures {
		flags.StringVarP(&options.Output, "output", "o", "sde-output", "write the results in the folder `DIR`")
		flags.StringArrayVarP(&sample, "events", "e", nil, "sample `EVENTS`, separated by commas, each with @PERIOD or @RATEHz (default: CPU time)")
		flags.StringArrayVar(&totals, "totals", nil, "total `EVENTS`, for the process and in each region (default: sde:::*)")
		flags.BoolVar(&options.Trace, "trace", false, "trace regions, flows and barriers too")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, err := takeOwnFlags(cmd, args)
		if err != nil {
			return usageError(cmd, "%v", err)
		}
		if flags.Changed("help") {
			return cmd.Help()
		}
		options.Sample, options.Totals = strings.Join(sample, ","), strings.Join(totals, ",")
		if err := checkSources(options.Sample); err != nil {
			return err
		}
		result, err := do(args, options)
		if err != nil {
			return err
		}
		if measures && result.Built {
			summarizeRun(cmd, options.Output, result.Processes)
		}
		name := "go"
		if cmd.Name() == "run" && result.Built {
			name = "the program"
		}
		return conclude(cmd, []string{name}, result.Result, 1)
	}
	return cmd
}

// checkSources finds a misspelt kernel event before a long build. Only the program knows its own events.
func checkSources(list string) error {
	if list == "" {
		return nil
	}
	list = eventlist.Qualify(list)
	if _, err := sampler.ParseSources(list); err != nil {
		return err
	}
	for _, source := range papi.SplitList(list) {
		if event, _ := eventlist.CutCadence(source); eventlist.IsPerf(event) {
			if _, err := papi.Measure(papi.Process, func() {}, event); errors.Is(err, papi.ErrUnknownEvent) {
				return err
			}
		}
	}
	return nil
}

// takeOwnFlags parses the command's flags, and returns the arguments that are the go command's.
func takeOwnFlags(cmd *cobra.Command, args []string) (rest []string, err error) {
	lookup := func(spelt string) *pflag.Flag {
		switch name := strings.TrimLeft(spelt, "-"); {
		case spelt == "-trace" && cmd.Name() == "test": // go test has one too
			return nil
		case spelt == "-o" && cmd.Name() == "test" && slices.Contains(args, "-c"): // it names the binary
			return nil
		case len(name) == 1:
			return cmd.Flags().ShorthandLookup(name)
		default:
			return cmd.Flags().Lookup(name)
		}
	}
	var own []string
	for _, arg := range goargs.Parse(cmd.Name(), args, func(spelt string) (known, valued bool) {
		flag := lookup(spelt)
		return flag != nil, flag != nil && flag.NoOptDefVal == ""
	}) {
		spelt, _, joined := strings.Cut(arg.Words[0], "=")
		switch flag := lookup(spelt); {
		case arg.Kind != goargs.Flag || flag == nil:
			rest = append(rest, arg.Words...)
		case joined || len(arg.Words) > 1:
			own = append(own, "--"+flag.Name+"="+arg.Value)
		default:
			own = append(own, "--"+flag.Name)
		}
	}
	return rest, cmd.Flags().Parse(own)
}
