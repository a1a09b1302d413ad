package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/efficiency"
	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/scaling"
)

func newEfficiency() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "efficiency TRACE...",
		Short: "Split a run's parallel efficiency into load balance, serialisation and transfer",
		Long: `Split a run's parallel efficiency into load balance, serialisation and transfer,
by replaying its trace on an ideal network.

Several traces of this kit's tracer are the processes of one run, unless --runs is
given. Traces of other formats are a run each. Several runs give a scaling table.`,
		Example: `  sdectl efficiency run.sdetrace
  sdectl efficiency --window 250ms --plot plots epoch.prv.gz
  sdectl efficiency --latency 2us --bandwidth 12.5GB epoch.prv.gz
  sdectl efficiency --runs p1.sdetrace p2.sdetrace p4.sdetrace`,
	}
	in, out, flags := newTraceInput(cmd).withLocations(cmd), newOutput(cmd), cmd.Flags()
	var (
		options   efficiency.Options
		network   efficiency.Network
		eager     = byteSize(efficiency.DefaultEagerLimit)
		bandwidth byteSize
	)
	flags.DurationVar(&options.Window, "window", 0, "give a row for each stretch of this `LENGTH`, such as 100ms")
	flags.IntVar(&options.MinEvents, "min-events", efficiency.DefaultMinEvents, "widen a window until each location has `N` events in it")
	flags.Var(&eager, "eager-limit", "a send of this size or more waits for its receiver")
	flags.DurationVar(&network.Latency, "latency", 0, "predict the run on a network with this latency, a `TIME` such as 2us")
	flags.Var(&bandwidth, "bandwidth", "predict the run on a network that carries this much a second, such as 12.5GB")
	by := flags.String("by", "auto", "count goroutines as `BASIS`: "+strings.Join(bases, ", "))
	completeFlag(cmd, "by", cobra.FixedCompletions(bases, cobra.ShellCompDirectiveNoFileComp))
	apart := flags.Bool("runs", false, "each file or folder is a run of its own")
	weak := flags.Bool("weak", false, "as --runs, with a problem that grows with the locations")
	plots := flags.String("plot", "", "also draw the windows or the runs as SVG, in the folder `DIR`")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		runs := splitRuns(paths, *apart || *weak)
		basis := slices.Index(bases, strings.ToLower(*by))
		whatIf := flags.Changed("latency") || flags.Changed("bandwidth")
		switch {
		case basis < 0:
			return usageError(cmd, "--by takes one of %s", strings.Join(bases, ", "))
		case flags.Changed("window") && options.Window <= 0, flags.Changed("bandwidth") && bandwidth < 1:
			return usageError(cmd, "--window and --bandwidth must be above 0")
		case options.MinEvents < 0:
			return usageError(cmd, "--min-events cannot be negative")
		case options.Window > 0 && (len(runs) > 1 || whatIf):
			return usageError(cmd, "--window takes one run, and neither --latency nor --bandwidth")
		case *plots != "" && options.Window == 0 && len(runs) == 1:
			return usageError(cmd, "--plot needs --window, or several runs")
		}
		options.Basis = efficiency.Basis(basis)
		options.EagerLimit, options.MinEvents = cmp.Or(int64(eager), -1), cmp.Or(options.MinEvents, -1)
		if network.Bandwidth = float64(bandwidth); whatIf {
			options.WhatIf = &network
		}
		results := make([]*efficiency.Result, len(runs))
		for i, run := range runs {
			about := ""
			if len(runs) > 1 {
				about = run[0] + ": "
			}
			err := in.read(cmd, run, func(t *openTrace) (err error) {
				options.Choice = t.chosen
				if results[i], err = efficiency.Analyze(t, options); err != nil {
					return fmt.Errorf("%s%w", about, err)
				}
				return nil
			})
			if err != nil {
				return err
			}
			for _, text := range results[i].Notes {
				note(cmd, "%s%s", about, text)
			}
		}
		if len(runs) == 1 {
			return printEfficiency(cmd, out, results[0], *plots)
		}
		mode := scaling.Strong
		if *weak {
			mode = scaling.Weak
		}
		return printScaledEfficiency(cmd, out, efficiency.Scale(results, mode), paths, *plots)
	}
	return cmd
}

var bases = []string{efficiency.Automatic: "auto", efficiency.Workers: "workers", efficiency.Procs: "procs"}

// splitRuns keeps the paths together only if all are of the tracer, which writes a file for each process.
func splitRuns(paths []string, apart bool) [][]string {
	foreign := func(path string) bool {
		kind := load.TraceKind(path)
		return kind != "" && kind != "sdekit trace"
	}
	if len(paths) > 1 && (apart || slices.ContainsFunc(paths, foreign)) {
		return slices.Collect(slices.Chunk(paths, 1))
	}
	return [][]string{paths}
}

// A byteSize is a flag such as 512, 32KiB or 1.5GB.
type byteSize float64

func (b *byteSize) String() string { return strconv.FormatFloat(float64(*b), 'f', -1, 64) }
func (*byteSize) Type() string     { return "SIZE" }

func (b *byteSize) Set(text string) error {
	text = strings.TrimSuffix(strings.TrimSpace(text), "/s")
	number := strings.TrimRight(text, "kKmMgGtTiIbB")
	unit, known := map[string]float64{
		"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	}[strings.TrimSuffix(strings.ToLower(text[len(number):]), "b")]
	x, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !known || !(x >= 0 && x*unit < math.MaxInt64) {
		return fmt.Errorf("%q is no number of bytes, such as 512, 32KiB or 1.5GB", text)
	}
	*b = byteSize(x * unit)
	return nil
}
