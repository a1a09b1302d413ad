package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/chrometrace"
	"github.com/sdekit/sdekit/analysis/otf2"
	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
)

func newConvert() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE... -o OUT",
		Short: "Convert a trace for Perfetto, Vampir and other viewers",
		Long: `Convert writes a trace, or those of a run's processes together, in the format
that OUT's extension names:

  .json   Chrome's, for Perfetto, chrome://tracing and speedscope
  .otf2   OTF2, for Vampir and Scalasca; x.otf2 comes with x.def and a folder x

JSON takes many times the room of a trace, so choose a window of a long one.`,
		Example: `  sdectl convert run.sdetrace -o run.json
  sdectl convert rank*.sdetrace --from 2s --to 2.5s -o run.otf2`,
	}
	in := newTraceInput(cmd)
	target := cmd.Flags().StringP("output", "o", "", "the `FILE` to write")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := checkNotInput(*target, paths); err != nil {
			return err
		}
		switch filepath.Ext(*target) {
		case ".json":
			return in.read(cmd, paths, func(r *sdetrace.Reader) error { return writeJSON(*target, r) })
		case otf2.Extension:
			return in.read(cmd, paths, func(first *sdetrace.Reader) error {
				second, err := first.Again()
				if err != nil {
					return err
				}
				return otf2.Write(*target, first, second)
			})
		}
		return usageError(cmd, "-o takes a file whose name ends in .json or .otf2")
	}
	return cmd
}

// writeJSON leaves an earlier file alone unless it succeeds.
func writeJSON(path string, s trace.Stream) error {
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	if err := cmp.Or(chrometrace.Write(file, s), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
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
