package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
	"github.com/sdekit/sdekit/tracer"
)

// A variant is a build of this program, and what listens to its scheduler.
type variant struct {
	name, tag string
	listen    func(folder string) (listener, error)
}

const (
	baseline = "baseline"
	control  = "control"
	offTag   = "sdeoff"
)

var variants = []variant{
	{baseline, offTag, listenToNothing},
	{control, offTag, listenToNothing},
	{"pull", "allpull", countTasks},
	{"pull-read", "allpull", readCounters},
	{"push", "allpush", countTasks},
	{"paths", "allpush", samplePaths},
	{"trace", "", traceRegions},
}

// counterEvents are the scheduler's counters, with the tasks first.
var counterEvents = []string{
	"sde:::forkjoin::tasks", "sde:::forkjoin::joins", "sde:::forkjoin::local_pops", "sde:::forkjoin::failed_steals",
	"sde:::forkjoin::close_steals", "sde:::forkjoin::far_steals", "sde:::forkjoin::shared_steals", "sde:::forkjoin::serial_ticks",
}

// A listener lasts as long as its process.
type listener struct {
	polled *papi.EventSet        // read during slices, if not nil
	stop   func() (int64, error) // returns how many tasks it saw; nil if there is nothing to see
}

// time runs one slice.
func (l listener) time(scheduler *forkjoin.Scheduler, work sliced) (slice, error) {
	stopPolling := func() (int, error) { return 0, nil }
	elapsed, extraTasks := runAwake(scheduler, func() {
		if l.polled != nil {
			stopPolling = poll(l.polled)
		}
	}, work.task)
	reads, readErr := stopPolling()
	tasks, err := work.result()
	return slice{elapsed, tasks + extraTasks, reads}, errors.Join(err, readErr)
}

// check fails a variant that was cheap because it did not do its job.
func (l listener) check(tasks int) error {
	if l.stop == nil {
		return nil
	}
	seen, err := l.stop()
	if err == nil && seen != int64(tasks) {
		return fmt.Errorf("%d tasks ran, but the listener saw %d", tasks, seen)
	}
	return err
}

// poll reads a set at once, and then at 1 kHz until stopped.
func poll(set *papi.EventSet) (stop func() (reads int, err error)) {
	var reads int
	quit, ended := make(chan struct{}), make(chan error)
	go func() {
		ticker := time.NewTicker(time.Millisecond)
		defer ticker.Stop()
		var values []papi.Value
		var err error
		for err == nil {
			values, err = set.Read(values[:0])
			reads++
			select {
			case <-ticker.C:
			case <-quit:
				ended <- err
				return
			}
		}
		ended <- err
	}()
	return func() (int, error) {
		close(quit)
		err := <-ended
		return reads, err
	}
}

func listenToNothing(string) (listener, error) { return listener{}, nil }

// countTasks reads the counters only before the first slice and after the last.
func countTasks(folder string) (listener, error) {
	l, err := readCounters(folder)
	l.polled = nil
	return l, err
}

func readCounters(string) (listener, error) {
	set, err := papi.NewEventSet(papi.Process, counterEvents...)
	if err != nil {
		return listener{}, err
	}
	return listener{polled: set, stop: func() (int64, error) {
		defer set.Close()
		values, err := set.Stop()
		if err != nil {
			return 0, err
		}
		tasks, _ := values[0].Int()
		return tasks, values[0].Err()
	}}, set.Start()
}

// samplePaths takes the call path of every increment of every counter.
func samplePaths(string) (listener, error) {
	var sources []sampler.Option
	for _, event := range counterEvents {
		sources = append(sources, sampler.Every(event, 1))
	}
	s, err := sampler.Start(sources...)
	return listener{stop: func() (tasks int64, err error) {
		err = s.Stop()
		for _, sample := range s.Profile().Sample {
			tasks += sample.Value[0]
		}
		return tasks, err
	}}, err
}

func traceRegions(folder string) (listener, error) {
	file, err := os.Create(filepath.Join(folder, "overhead"+sdetrace.Extension))
	if err != nil {
		return listener{}, err
	}
	t, err := tracer.Start(file)
	if err != nil {
		return listener{}, errors.Join(err, file.Close())
	}
	return listener{stop: func() (int64, error) {
		if err := errors.Join(t.Stop(), file.Close()); err != nil { // Stop reports lost events
			return 0, err
		}
		return tracedTasks(file.Name())
	}}, nil
}

func tracedTasks(path string) (tasks int64, err error) {
	r, err := sdetrace.Open(trace.Window{}, path)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	task := slices.IndexFunc(r.Definitions().Regions, func(r trace.Region) bool { return r.Name == "task" })
	err = trace.Verify(r, func(e *trace.Event, _ int) {
		if e.Kind == trace.Leave && int(e.Ref) == task {
			tasks++
		}
	})
	return tasks, err
}
