// Package record samples an unmodified program from outside. Package
// agent/remote records from inside a program that runs the agent.
package record

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/command"
	"github.com/sdekit/sdekit/sampler"
)

// FileName is the name of the profile in its folder.
const FileName = "profile.pb.gz"

// DefaultEvents are sampled when none is named.
const DefaultEvents = "perf::cpu-clock@1000Hz"

// Options say what to sample, and where the profile goes.
type Options struct {
	// Dir is made if need be. A profile in it is replaced once the new one is complete.
	Dir string

	// Events is a list of perf events for [sampler.ParseSources].
	Events string

	// PID and RelaySignals are as in [command.Options].
	PID          int
	RelaySignals bool
}

// A Result is the run of the program, and the profile that was written.
type Result struct {
	command.Result
	Path    string
	Profile *profile.Profile
}

// Command runs cmd and samples it, with its descendants, until it exits. Any
// other program that this process starts meanwhile is sampled too. A command
// that fails is no error; see [command.Result.Status].
func Command(cmd *exec.Cmd, options Options) (Result, error) {
	return record(options, func(o command.Options) (command.Result, error) {
		return command.Measure(func() *exec.Cmd { return cmd }, o)
	})
}

// Process samples the running process options.PID until it exits or ctx ends.
func Process(ctx context.Context, options Options) (Result, error) {
	return record(options, func(o command.Options) (command.Result, error) { return command.Watch(ctx, o) })
}

func record(options Options, run func(command.Options) (command.Result, error)) (result Result, err error) {
	sources, err := sampler.ParseSources(cmp.Or(options.Events, DefaultEvents))
	if err != nil {
		return result, err
	}
	scope := papi.Children
	if options.PID != 0 {
		scope = papi.PID(options.PID)
	}
	s, err := sampler.Start(append(sources, sampler.Scope(scope))...)
	if err != nil {
		return result, err
	}
	defer func() { _ = s.Stop() }() // for the early returns

	// A folder that cannot be written should show before the run, not after it.
	file, err := draft.Create(filepath.Join(options.Dir, FileName))
	if err != nil {
		return result, err
	}
	defer file.Discard()

	result.Result, err = run(command.Options{Events: []string{"perf::task-clock?"}, PID: options.PID, RelaySignals: options.RelaySignals})
	if err = errors.Join(err, s.Stop()); len(result.Runs) == 0 {
		return result, err
	}
	result.Path, result.Profile = filepath.Join(options.Dir, FileName), s.Profile()
	if err := result.Profile.Write(file); err != nil {
		return result, err
	}
	return result, errors.Join(err, file.Commit())
}
