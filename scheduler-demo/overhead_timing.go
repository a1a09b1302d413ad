package main

import (
	"sync/atomic"
	"time"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// gatherLimit ends the wait for workers that have no core to wake on.
const gatherLimit = 2 * time.Millisecond

// runAwake runs task once the workers are awake, and times it with all that it
// forks. Waking them takes the kernel a varying time that is no variant's cost.
// It also returns how many tasks it ran besides task.
func runAwake(s *forkjoin.Scheduler, before func(), task func(*forkjoin.Worker)) (elapsed time.Duration, extraTasks int) {
	var awake atomic.Int64
	gather := func(*forkjoin.Worker, int) {
		awake.Add(1)
		for start := time.Now(); int(awake.Load()) < s.Workers() && time.Since(start) < gatherLimit; {
			continue
		}
	}
	s.Run(func(w *forkjoin.Worker) {
		w.Fork(s.Workers(), gather, func(w *forkjoin.Worker) {
			before()
			start := time.Now()
			w.Fork(1, func(w *forkjoin.Worker, _ int) { task(w) }, func(*forkjoin.Worker) { elapsed = time.Since(start) })
		})
	})
	return elapsed, 1 + s.Workers()
}
