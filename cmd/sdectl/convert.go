package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sdekit/sdekit/analysis/chrometrace"
	"github.com/sdekit/sdekit/analysis/dot"
	"github.com/sdekit/sdekit/analysis/folded"
	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/otf2"
	"github.com/sdekit/sdekit/analysis/parquettrace"
	"github.com/sdekit/sdekit/analysis/pprof"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/tabular"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/draft"
)

// A profileWriter writes the metrics given, or else those that suit its format.
type profileWriter func(w io.Writer, s profile.Source, metrics ...int) error

var profileWriters = map[string]profileWriter{
	".pb.gz": pprof.Write, ".pprof": pprof.Write, ".folded": ofOneMetric(folded.Write), ".dot": ofOneMetric(dot.Write),
	".csv": tabular.WriteCSV, ".json": tabular.WriteJSON,
}

func ofOneMetric(write func(io.Writer, profile.Source, int) error) profileWriter {
	return func(w io.Writer, s profile.Source, metrics ...int) error {
		return write(w, s, append(metrics, s.Shape().Default)[0])
	}
}

func newConvert() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE... -o OUT",
		Short: "Convert a profile or a trace for other tools",
		Long: `Convert writes a run's files together, in the format that OUT's extension names.

Any profile, or that of a trace:
  .pb.gz, .pprof  pprof
  .folded         folded stacks, for flame graphs
  .dot            the call graph, for Graphviz
  .csv, .json     a row for each path, location and metric

A trace, event by event:
  .json           Chrome's, for Perfetto, chrome://tracing and speedscope
  .otf2           OTF2, for Vampir and Scalasca; x.otf2 comes with x.def and a folder x
  .parquet        a table, for DuckDB, Spark and pandas

JSON takes many times the room of a trace, so choose a window of a long one.`,
		Example: `  sdectl convert profile.cubex -o profile.pb.gz
  sdectl convert heap.pprof --metric alloc_space -o heap.dot
  sdectl convert run.sdetrace -o run.json
  sdectl convert rank*.sdetrace --from 2s --to 2.5s -o run.otf2`,
	}
	reduction := newReduction(cmd)
	cmd.Flags().StringVarP(&reduction.Metric, "metric", "m", "", "write only the metric with this `NAME` (default: all; time in .folded and .dot)")
	var profileFlags []*pflag.Flag
	cmd.Flags().VisitAll(func(f *pflag.Flag) { profileFlags = append(profileFlags, f) })
	in := newTraceInput(cmd)
	target := cmd.Flags().StringP("output", "o", "", "the `FILE` to write")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := checkNotInput(*target, paths); err != nil {
			return err
		}
		name := strings.ToLower(*target)
		extension := filepath.Ext(name)
		if strings.HasSuffix(name, ".pb.gz") {
			extension = ".pb.gz"
		}
		if extension == otf2.Extension || extension == parquettrace.Extension || extension == ".json" && load.IsTrace(paths[0]) {
			for _, f := range profileFlags {
				if f.Changed {
					return usageError(cmd, "--%s is for profiles, and %s takes a trace's events", f.Name, *target)
				}
			}
			return in.read(cmd, paths, func(t *openTrace) error { return writeTrace(*target, extension, t) })
		}
		write := profileWriters[extension]
		if write == nil {
			return usageError(cmd, "-o takes a file whose name ends in .json, .otf2 or .parquet for a trace, and in .pb.gz, .pprof, .folded, .dot, .csv or .json for a profile")
		}
		if in.window != (trace.Window{}) {
			return usageError(cmd, "--from and --to are for a trace's events, as .json, .otf2 or .parquet")
		}
		p, err := load.Profile(paths...)
		if err != nil {
			return err
		}
		defer p.Close()
		for _, text := range p.Shape().Notes {
			note(cmd, "%s", text)
		}
		return write.toFile(*target, p.Source, *reduction)
	}
	return cmd
}

func (write profileWriter) toFile(path string, s profile.Source, r profile.Reduction) error {
	metric, err := s.Shape().Metric(r.Metric)
	if err != nil {
		return err
	}
	if s, err = profile.Reduce(s, r); err != nil {
		return err
	}
	return draft.Write(path, func(w io.Writer) error {
		if r.Metric == "" {
			return write(w, s)
		}
		return write(w, s, metric)
	})
}

func writeTrace(path, extension string, t *openTrace) error {
	switch extension {
	case otf2.Extension:
		second, err := t.again()
		if err != nil {
			return err
		}
		defer second.Close()
		return otf2.Write(path, t, second)
	case parquettrace.Extension:
		return draft.Write(path, func(w io.Writer) error { return parquettrace.Write(w, t) })
	}
	return draft.Write(path, func(w io.Writer) error { return chrometrace.Write(w, t) })
}

func checkNotInput(output string, inputs []string) error {
	if written, err := os.Stat(output); err == nil {
		for _, input := range inputs {
			if read, err := os.Stat(input); err == nil && os.SameFile(read, written) {
				return fmt.Errorf("%s is both an input and the output", output)
			}
		}
	}
	return nil
}
