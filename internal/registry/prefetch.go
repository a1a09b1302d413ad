package registry

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// A job is one call of a callback that its reader may stop waiting for.
type job struct {
	callback *Callback
	totals   []Total
	began    int64
	state    atomic.Int32
}

const (
	jobWaiting = iota
	jobRunning
	jobDone
	jobAbandoned
)

var errExited = errors.New("its callback ended the goroutine")

func (j *job) fail(err error) []Total {
	totals := make([]Total, len(j.callback.fields))
	for i := range totals {
		totals[i].Err = err
	}
	return totals
}

func (j *job) run() {
	// So that calls do not pile up, none starts until those given up on have returned.
	for c := j.callback; c.overdue.Load() > 0; time.Sleep(time.Millisecond) {
		if j.state.Load() != jobWaiting || time.Since(time.Unix(0, c.stuckAt.Load())) > CallbackTimeout {
			return
		}
	}
	j.began = time.Now().UnixNano()
	if !j.state.CompareAndSwap(jobWaiting, jobRunning) {
		return
	}
	defer func() {
		if !j.state.CompareAndSwap(jobRunning, jobDone) {
			j.callback.overdue.Add(-1)
		}
	}()
	j.totals = j.fail(errExited)
	j.callback.call(j.totals)
}

func (j *job) result() []Total {
	switch j.state.Swap(jobAbandoned) {
	case jobDone:
		return j.totals
	case jobRunning:
		j.callback.stuckAt.Store(j.began)
		j.callback.overdue.Add(1)
		j.callback.fields[0].Misuse(CallbackOverdue)
	}
	return j.fail(errOverdue)
}

// prefetch calls the callbacks among the sources, waiting until ctx ends at most.
func prefetch(ctx context.Context, sources []*Source) *Pass {
	pass := &Pass{results: map[*Callback][]Total{}}
	var jobs []*job
	for _, s := range sources {
		if f, ok := s.data.(*Field); ok {
			if _, seen := pass.results[f.callback]; !seen {
				pass.results[f.callback] = nil
				jobs = append(jobs, &job{callback: f.callback})
			}
		}
	}
	if len(jobs) > 0 {
		runJobs(ctx, jobs)
	}
	for _, j := range jobs {
		pass.results[j.callback] = j.result()
	}
	return pass
}

// runJobs starts with one worker and doubles them while jobs wait, so that
// quick callbacks cost one goroutine and a slow one holds up no other.
func runJobs(ctx context.Context, jobs []*job) {
	var taken, finished atomic.Int64
	done := make(chan struct{})
	runOne := func(j *job) {
		defer func() {
			if finished.Add(1) == int64(len(jobs)) {
				close(done)
			}
		}()
		j.run()
	}
	patience := time.NewTicker(2 * time.Millisecond)
	defer patience.Stop()
	for workers := int64(1); ; workers = min(2*workers, int64(len(jobs))) {
		for range min(workers, int64(len(jobs))-taken.Load()) {
			go func() {
				for i := taken.Add(1) - 1; i < int64(len(jobs)); i = taken.Add(1) - 1 {
					runOne(jobs[i])
				}
			}()
		}
		select {
		case <-done:
			return
		case <-ctx.Done():
			return
		case <-patience.C:
		}
	}
}
