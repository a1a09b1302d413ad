// Package record profiles and traces other programs: through their agents, or
// from outside if they have none. It is what sdectl record calls.
package record

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/command"
)

// FileName is the name of the profile in its folder.
const FileName = remote.ProfileFile

// DefaultEvents are sampled when none is named.
const DefaultEvents = "perf::cpu-clock@1000Hz"

// Options say what to record, and where the files go.
type Options struct {
	// Dir is made if need be. A file in it is replaced once the new one is complete.
	Dir string

	// Events is a list for sampler.ParseSources, in which a name without a
	// component is perf's. Other events than those need the agent.
	Events string

	// Trace is as in [remote.RecordOptions], and needs the agent.
	Trace bool

	// Duration limits [Process], unless it is 0.
	Duration time.Duration

	// PID and RelaySignals are as in [command.Options].
	PID          int
	RelaySignals bool
}

// A Result is the run of the program, and the files that were written.
type Result struct {
	command.Result
	remote.Recorded

	// The first profile, if there is one.
	Path    string
	Profile *profile.Profile
}

// Command runs cmd and records it, or, if options.PID is set, records that process
// as [Process] does while cmd runs. A command that fails is no error; see
// [command.Result.Status].
//
// A profile of perf events alone is taken from outside, of the command, its
// descendants, and any other program that this process starts meanwhile. Anything
// else is recorded by their agents, from Start to Stop: the first into Dir, and each
// later one into a folder there named by its process id. If there is none, the
// error matches [remote.ErrNoAgent].
func Command(cmd *exec.Cmd, options Options) (result Result, err error) {
	options.Duration = 0
	var recording *remote.Recording
	switch {
	case options.PID != 0:
		if recording, err = attach(options); err != nil {
			return result, err
		}
	case options.needsAgent():
		return launch(cmd, options)
	}
	if recording == nil {
		return fromOutside(options, func() (command.Result, error) { return run(cmd, options.watching(options.PID)) })
	}
	result.Result, err = run(cmd, options.watching(0))
	err = errors.Join(err, result.collect(recording))
	return result, err
}

// Process records the running process options.PID until it exits, the duration is
// over or ctx ends. That is done by its agent if it has one. Otherwise only perf
// events can be sampled, and the error for anything else matches [remote.ErrNoAgent].
func Process(ctx context.Context, options Options) (result Result, err error) {
	recording, err := attach(options)
	if err != nil {
		return result, err
	}
	limited := func() (context.Context, context.CancelFunc) {
		if options.Duration > 0 {
			return context.WithTimeout(ctx, options.Duration)
		}
		return context.WithCancel(ctx)
	}
	if recording == nil {
		return fromOutside(options, func() (command.Result, error) {
			ctx, cancel := limited()
			defer cancel()
			return command.Watch(ctx, options.watching(options.PID))
		})
	}
	began := time.Now()
	waiting, cancel := limited()
	defer cancel()
	select {
	case <-waiting.Done():
	case <-recording.Done():
	}
	result.Runs = []command.Run{{Elapsed: time.Since(began)}}
	err = result.collect(recording)
	return result, err
}

func run(cmd *exec.Cmd, options command.Options) (command.Result, error) {
	return command.Measure(func() *exec.Cmd { return cmd }, options)
}

func (o Options) watching(pid int) command.Options {
	return command.Options{Events: []string{"perf::task-clock?"}, PID: pid, RelaySignals: o.RelaySignals}
}

func (o Options) events() string { return eventlist.Qualify(cmp.Or(o.Events, DefaultEvents)) }

func (o Options) needsAgent() bool {
	return o.Trace || slices.ContainsFunc(papi.SplitList(o.events()), func(item string) bool { return !eventlist.IsPerf(item) })
}
