package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/query"
	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
)

// A traceInput is the part of a run that a command's arguments and flags choose.
type traceInput struct {
	window    trace.Window
	locations string
}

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

// withLocations adds the flag --locations.
func (in *traceInput) withLocations(cmd *cobra.Command) *traceInput {
	cmd.Flags().StringVarP(&in.locations, "locations", "l", "", "report on the locations that `EXPR` selects, such as 'rank(0-7)' or 'name(worker*)'")
	return in
}

// An openTrace is a run with the flags applied. It shows its progress as it is read.
type openTrace struct {
	trace.Reader
	chosen   trace.Choice
	in       *traceInput
	paths    []string
	progress *progress
}

// Next fails at the end if no location was chosen, since they appear as it reads.
func (t *openTrace) Next() ([]trace.Event, error) {
	events, err := t.Reader.Next()
	defs := t.Definitions()
	if err == nil {
		// Some formats do not tell their length, and the end is then what has been read.
		if n := len(events); n > 0 && events[n-1].Time < defs.End {
			t.progress.set(int64(1000*(events[n-1].Time-defs.Start).Seconds()/(defs.End-defs.Start).Seconds()), 1000)
		}
		return events, nil
	}
	t.progress.end()
	if errors.Is(err, io.EOF) && t.chosen != nil {
		for i := range defs.Locations {
			if t.chosen(int32(i)) {
				return nil, err
			}
		}
		return nil, fmt.Errorf("none of the trace's %d locations matches %s", len(defs.Locations), t.in.locations)
	}
	return nil, err
}

// again returns the same events from the start. Only our own files may have grown since.
func (t *openTrace) again() (second *openTrace, err error) {
	second = &openTrace{progress: t.progress}
	if ours, ok := t.Reader.(*sdetrace.Reader); ok {
		second.Reader, err = ours.Again()
	} else {
		second.Reader, err = load.Trace(t.in.window, t.paths...)
	}
	return second, err
}

// read has use read the run, and then notes what is missing from it.
func (in *traceInput) read(cmd *cobra.Command, paths []string, use func(*openTrace) error) error {
	filter, err := query.ParseLocations(in.locations)
	if err != nil {
		return err
	}
	r, err := load.Trace(in.window, paths...)
	if err != nil {
		return err
	}
	defer r.Close()
	t := &openTrace{Reader: r, in: in, paths: paths, progress: newProgress(cmd, "reading")}
	if in.locations != "" {
		t.chosen = r.Definitions().Choose(filter.Match)
	}
	err = use(t)
	t.progress.end()
	for _, text := range r.Status().Notes {
		note(cmd, "%s", text)
	}
	return err
}
