package record

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
)

// attach returns nil if the process is to be sampled from outside.
func attach(options Options) (*remote.Recording, error) {
	if _, err := sampler.ParseSources(options.events()); err != nil {
		return nil, err
	}
	client, err := remote.Dial(options.PID)
	switch {
	case err == nil:
		return client.Record(options.Dir, options.forAgent())
	case !options.needsAgent():
		return nil, nil
	case errors.Is(err, remote.ErrNoAgent):
		return nil, errOnlyPerf(fmt.Sprintf("process %d", options.PID))
	}
	return nil, err
}

func (o Options) forAgent() remote.RecordOptions {
	return remote.RecordOptions{Events: o.events(), Trace: o.Trace, Await: o.PID == 0, Duration: o.Duration}
}

func errOnlyPerf(target string) error {
	return fmt.Errorf("only a profile of perf events can be taken of %s: %w", target, remote.ErrNoAgent)
}

// launch has each agent that the command starts record itself.
func launch(cmd *exec.Cmd, options Options) (result Result, err error) {
	if err := checkBeforeLaunch(options); err != nil {
		return result, err
	}
	var mu sync.Mutex
	var dirs []string
	var recordings []*remote.Recording
	var errs []error
	launcher, err := remote.Launch(func(client *remote.Client, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			errs = append(errs, err)
			return
		}
		dir := freeDir(options.Dir, dirs, client.PID())
		if recording, err := client.Record(dir, options.forAgent()); err != nil {
			errs = append(errs, err)
		} else {
			dirs, recordings = append(dirs, dir), append(recordings, recording)
		}
	})
	if err != nil {
		return result, err
	}
	cmd.Env = append(cmd.Environ(), launcher.Env())
	result.Result, err = run(cmd, options.watching(0))
	if err = errors.Join(err, launcher.Close()); err == nil && recordings == nil && errs == nil {
		return result, errOnlyPerf(cmd.Args[0])
	}
	for _, recording := range recordings {
		errs = append(errs, result.collect(recording))
	}
	return result, errors.Join(append(errs, err)...)
}

// checkBeforeLaunch finds what it can before a run, which may be long.
func checkBeforeLaunch(options Options) error {
	if _, err := sampler.ParseSources(options.events()); err != nil {
		return err
	}
	items := papi.SplitList(options.events())
	if err := eventlist.CheckRecording(items); err != nil {
		return err
	}
	if perf := slices.DeleteFunc(items, func(item string) bool { return !eventlist.IsPerf(item) }); len(perf) > 0 {
		sources, _ := sampler.ParseSources(strings.Join(perf, ","))
		trial, err := sampler.Start(sources...)
		if err != nil {
			return err
		}
		_ = trial.Stop() // that it started is all that matters
	}
	trial, err := draft.Create(filepath.Join(options.Dir, FileName))
	if err == nil {
		trial.Discard()
	}
	return err
}

// freeDir allows for a process that starts its agent again, and for an id that is used again.
func freeDir(top string, taken []string, pid int) string {
	if len(taken) == 0 {
		return top
	}
	dir := filepath.Join(top, strconv.Itoa(pid))
	if slices.Contains(taken, dir) {
		dir += "-" + strconv.Itoa(len(taken))
	}
	return dir
}

// collect stops a recording and adds what it left.
func (r *Result) collect(recording *remote.Recording) error {
	left, err := recording.Stop()
	r.Paths, r.Notes = append(r.Paths, left.Paths...), append(r.Notes, left.Notes...)
	if r.Profile != nil || len(left.Paths) == 0 || filepath.Base(left.Paths[0]) != FileName {
		return err
	}
	r.Path = left.Paths[0]
	data, readErr := os.ReadFile(r.Path)
	if readErr == nil {
		r.Profile, readErr = profile.ParseData(data)
	}
	return errors.Join(err, readErr)
}
