package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

const defaultProfile = "scheduler-demo.pb.gz"

// withProfile runs work and, unless path is empty, writes there which call
// paths used CPU time and which stole tasks.
func withProfile(out io.Writer, path string, work func() error) (written string, err error) {
	if path == "" {
		return "", work()
	}
	sources := []sampler.Option{sampler.Rate("perf::cpu-clock", 1000)}
	if forkjoin.Instrumented {
		// The final ? allows for the scheduler declaring the event later.
		sources = append(sources, sampler.Every("sde:::forkjoin::steals?", 1))
	}
	s, err := sampler.Start(sources...)
	if err != nil {
		return "", err
	}
	if err := errors.Join(work(), s.Stop()); err != nil {
		return "", err
	}
	path, err = writeOutput(path, defaultProfile, func(w io.Writer) error { _, err := s.WriteTo(w); return err })
	if err != nil {
		return "", err
	}
	fmt.Fprintf(out, "\nProfile    go tool pprof -top %s\n", path)
	if forkjoin.Instrumented {
		fmt.Fprintf(out, "  steals   go tool pprof -top -lines -sample_index=1 %s\n", path)
	}
	return path, nil
}
