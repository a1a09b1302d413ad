package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
)

// A traceInput is the part of a run that a command's arguments and flags choose.
type traceInput struct{ window trace.Window }

// newTraceInput gives cmd the flags --from and --to, and has it take files.
func newTraceInput(cmd *cobra.Command) *traceInput {
	in := new(traceInput)
	cmd.Flags().DurationVar(&in.window.From, "from", 0, "begin at this `TIME` after the run's start, such as 1.5s")
	cmd.Flags().DurationVar(&in.window.To, "to", 0, "end at this `TIME` after the run's start")
	cmd.Args = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return usageError(cmd, "name a file")
		}
		return nil
	}
	return in
}

// read has use read the run, and then notes what is missing from it.
func (in *traceInput) read(cmd *cobra.Command, paths []string, use func(*sdetrace.Reader) error) error {
	r, err := sdetrace.Open(in.window, paths...)
	if err != nil {
		return err
	}
	defer r.Close()
	err = use(r)
	for _, text := range r.Status().Notes {
		note(cmd, "%s", text)
	}
	return err
}
