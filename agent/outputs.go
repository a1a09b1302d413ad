package agent

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/sdekit/sdekit/agent/internal/sources"
	"github.com/sdekit/sdekit/agent/internal/totals"
	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/internal/identity"
	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/tracer"
)

// An output is what one setting has switched on. Its functions are never concurrent.
type output struct {
	refresh func() // nil if its file keeps itself up to date
	finish  func()
}

// startOutputs starts the sampler last, so that it does not see the others start.
func startOutputs(s settings) (outputs []*output) {
	if s.events == nil && s.sample == nil && !s.trace {
		return nil
	}
	dir, err := newFolder(s.output, identity.Self())
	if err != nil {
		warn("%s: nothing is measured: %v", outputVariable, err)
		return nil
	}
	if s.events != nil {
		outputs = append(outputs, startTotals(dir, s.events))
	}
	if s.trace {
		outputs = append(outputs, startTrace(dir))
	}
	if s.sample != nil {
		outputs = append(outputs, startProfile(dir, s.sample))
	}
	if outputs = slices.DeleteFunc(outputs, func(o *output) bool { return o == nil }); len(outputs) == 0 {
		_ = os.Remove(dir.path) // an empty folder does no harm
	}
	return outputs
}

func startTotals(dir *folder, events []string) *output {
	t := totals.Start(events, eventsVariable.warn)
	write := func(report *totals.Report) {
		if len(report.Tree.Paths) > 0 {
			dir.replace("regions.pb.gz", func(w io.Writer) error {
				_, err := sampler.WriteRegions(w, report.Tree)
				return err
			})
		}
		dir.replace("totals.json", report.WriteJSON)
	}
	return &output{func() { write(t.Read()) }, func() { write(t.Stop(eventsVariable.warn)) }}
}

func startTrace(dir *folder) *output {
	// A trace is readable wherever it ends, so it grows in place.
	file, err := os.Create(filepath.Join(dir.path, "trace.sdetrace"))
	if err != nil {
		traceVariable.warn(err)
		return nil
	}
	t, err := tracer.Start(file)
	if err != nil {
		traceVariable.warn(errors.Join(err, file.Close(), os.Remove(file.Name())))
		return nil
	}
	return &output{finish: func() {
		if err := errors.Join(t.Stop(), file.Close()); err != nil {
			traceVariable.warn(err)
		}
	}}
}

func startProfile(dir *folder, items []string) *output {
	var awaited sources.Awaited
	var admitted []string
	for _, item := range items {
		item, err := awaited.Admit(item, sources.Sampleable)
		if err == nil {
			err = eventlist.CheckRoom(admitted, item)
		}
		if err != nil {
			sampleVariable.warn(err)
			continue
		}
		admitted = append(admitted, item)
	}
	if admitted == nil {
		return nil
	}
	s, err := sources.Sample(admitted)
	if err != nil {
		sampleVariable.warn(err)
		return nil
	}
	write := func(w io.Writer) error {
		_, err := s.WriteTo(w)
		return err
	}
	refresh := func() { dir.replace("profile.pb.gz", write) }
	return &output{refresh, func() {
		for _, err := range append(awaited.Faults(), s.Stop()) {
			if err != nil {
				sampleVariable.warn(err)
			}
		}
		refresh()
	}}
}
