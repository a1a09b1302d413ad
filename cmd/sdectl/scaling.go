package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/chart"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/scaling"
	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/internal/table"
)

func newScaling() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scaling RUN RUN...",
		Short: "Show how each function scales over runs on more processors",
		Long: `Scaling compares runs with the one on the fewest processors. Each argument is a run:
a file, a folder or a store. Runs with the same processors and size are averaged.

The whole program comes first, then the functions with the most overhead: their
own cost beyond perfect scaling, summed over the processors.`,
		Example: `  sdectl scaling p8.cubex p16.cubex p64.cubex --plot plots
  sdectl scaling --weak --procs 1,2,4 a.pprof b.pprof c.pprof
  sdectl scaling --sizes 1e3,1e3,1e6,1e6 --isoefficiency 80% small-{1,8} large-{1,8}`,
		Args: needProfiles,
	}
	in, out, flags := newProfileInput(cmd).functionsOnly(cmd), newOutput(cmd), cmd.Flags()
	top := newTopRows(cmd, out)
	top.limit, flags.Lookup("top").DefValue = 8, "8"
	procs := flags.StringSlice("procs", nil, "each run's processors, as a `LIST` (default: its ranks, or else its locations)")
	sizes := flags.StringSlice("sizes", nil, "each run's problem size, as a `LIST`")
	weak := flags.Bool("weak", false, "the problem grows with the processors")
	contexts := flags.Bool("contexts", false, "compare calling contexts, not functions")
	total := flags.Bool("total", false, "count what a function calls as well as its own cost")
	plots := flags.String("plot", "", "also draw SVG plots in the folder `DIR`")
	var target percent
	flags.Var(&target, "isoefficiency", "show the size that each number of processors needs for this efficiency")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		mode, of := scaling.Strong, profile.Flat
		if *weak {
			mode = scaling.Weak
		}
		if *contexts {
			of = profile.TopDown
		}
		runs := make([]scaling.Run, len(paths))
		err := cmp.Or(
			setEach(runs, "--procs", *procs, func(r *scaling.Run, text string) (err error) { r.Procs, err = strconv.Atoi(text); return }),
			setEach(runs, "--sizes", *sizes, func(r *scaling.Run, text string) (err error) { r.Size, err = strconv.ParseFloat(text, 64); return }))
		if err != nil {
			return usageError(cmd, "%v", err)
		}
		if err := cmp.Or(checkNotInput(out.path, paths), readRuns(cmd, in, of, paths, runs, len(*procs) == 0)); err != nil {
			return err
		}
		if !*total {
			for i := range runs {
				runs[i].View = scaling.Own(runs[i].View)
			}
		}
		study, err := scaling.Compare(mode, runs...)
		if err != nil {
			return err
		}
		if flags.Changed("isoefficiency") {
			return printIsoefficiency(cmd, out, study, float64(target), *plots)
		}
		worst := study.Worst()
		const plotted = 6
		if err := writeCharts(cmd, *plots, study.Charts(worst[:min(len(worst), plotted)])); err != nil {
			return err
		}
		shown, rest := top.cut(worst)
		return printScaling(cmd, out, study, shown, len(rest))
	}
	return cmd
}

func setEach(runs []scaling.Run, flag string, list []string, set func(*scaling.Run, string) error) error {
	if len(list) > 0 && len(list) != len(runs) {
		return fmt.Errorf("%s has %d values for %d runs", flag, len(list), len(runs))
	}
	for i, text := range list {
		if set(&runs[i], strings.TrimSpace(text)) != nil {
			return fmt.Errorf("%s cannot take %q", flag, text)
		}
	}
	return nil
}

func readRuns(cmd *cobra.Command, in *profileInput, of viewer, paths []string, runs []scaling.Run, countProcs bool) error {
	layouts := make([]scaling.Layout, len(paths))
	for i, path := range paths {
		p, err := in.open(cmd, path)
		if err != nil {
			return err
		}
		layouts[i] = scaling.LayoutOf(p.Shape(), p.locations)
		runs[i].Elapsed, _ = strconv.ParseFloat(p.Shape().Metadata["duration"], 64) // 0 if it has none
		runs[i].View, err = of(p.Source, p.measure, p.locations)
		if err := errors.Join(err, p.Close()); err != nil {
			return err
		}
	}
	if !countProcs || len(runs) < 2 {
		return nil
	}
	procs, counted, err := scaling.Processors(layouts)
	if counted == "locations" && runs[0].Elapsed > 0 {
		err = errors.New("the threads of a pprof profile do not tell how many processors it had")
	}
	if err != nil {
		return fmt.Errorf("%w; give the runs' processors with --procs", err)
	}
	for i := range runs {
		runs[i].Procs = procs[i]
	}
	note(cmd, "taking each run's %s for its processors; --procs gives others", counted)
	return nil
}

func printScaling(cmd *cobra.Command, out *output, s *scaling.Study, nodes []profile.Node, more int) error {
	a := newAmounts(s.Measure, s.At(profile.Root, 0).Time)
	columns := named("name", "procs", "size", "time", "speedup", "efficiency", "overhead", "serial_fraction", "runs", "context", "parent")
	if out.format != table.Text {
		return out.write(cmd, columns, func(t *table.Writer) error {
			for _, n := range nodes {
				for i, setup := range s.Setups {
					p := s.At(n, i)
					addStreamed(t, s.Tree.Frame(n).Name, setup.Procs, cmp.Or(setup.Size, math.NaN()), p.Time, p.Speedup, p.Efficiency, p.Overhead,
						s.SerialFraction(n, i), setup.Runs, int(n), int(s.Tree.Parent(n)))
				}
			}
			return nil
		})
	}
	number := func(name string, wanted bool) table.Column {
		if !wanted {
			return table.Column{Only: table.Programs}
		}
		return table.Column{Name: name, Number: true}
	}
	columns = []table.Column{
		number("size", s.Setups[0].Size != 0), number("procs", true), a.column("mean"), number("speedup", true), number("efficiency", true),
		a.column("overhead"), number("serial", s.Mode == scaling.Strong), {Name: "name"},
	}
	return out.write(cmd, columns, func(t *table.Writer) error {
		for _, n := range nodes {
			name := scalingName(s, n)
			for i, setup := range s.Setups {
				p, serial := s.At(n, i), ""
				if i == 0 || setup.Size != s.Setups[i-1].Size {
					serial = fixed("%.1f%%", 100*s.SerialFraction(n, i))
				}
				t.Add(setup.Size, setup.Procs, a.text(p.Time), fixed("%.2f", p.Speedup), fixed("%.0f%%", 100*p.Efficiency), a.text(p.Overhead), serial, name)
				name = ""
			}
		}
		if more > 0 {
			t.Add("", "", "", "", "", "", "", moreRows(more))
		}
		return nil
	})
}

// scalingName adds a context's nearest callers.
func scalingName(s *scaling.Study, n profile.Node) string {
	if n == profile.Root && s.Elapsed {
		return "application, by elapsed time"
	}
	const callers = 2
	names := []string{shortName(s.Tree.Frame(n))}
	for n = s.Tree.Parent(n); n != profile.Root && len(names) <= callers; n = s.Tree.Parent(n) {
		names = append(names, shortName(s.Tree.Frame(n)))
	}
	return strings.Join(names, " < ")
}

// fixed formats a number for people, unless it is unknown.
func fixed(format string, x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf(format, x)
}

func printIsoefficiency(cmd *cobra.Command, out *output, s *scaling.Study, target float64, plots string) error {
	if target <= 0.01 || target > 1 {
		return usageError(cmd, "--isoefficiency takes a percentage above 1 and up to 100, such as 80%%")
	}
	needs, err := s.Isoefficiency(target)
	if err != nil {
		return err
	}
	if err := writeCharts(cmd, plots, map[string]chart.Lines{"isoefficiency": scaling.IsoefficiencyChart(target, needs)}); err != nil {
		return err
	}
	return out.write(cmd, []table.Column{{Name: "procs", Number: true}, {Name: "bound"}, {Name: "size", Number: true}}, func(t *table.Writer) error {
		for _, need := range needs {
			t.Add(need.Procs, need.Bound.String(), need.Size)
		}
		return nil
	})
}

func writeCharts(cmd *cobra.Command, folder string, charts map[string]chart.Lines) error {
	if folder == "" {
		return nil
	}
	for name, c := range charts {
		if err := draft.Write(filepath.Join(folder, name+".svg"), c.WriteSVG); err != nil {
			return err
		}
	}
	note(cmd, "drew plots in %s", folder)
	return nil
}
