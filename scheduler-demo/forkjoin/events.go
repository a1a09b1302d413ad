package forkjoin

import (
	"strconv"

	"github.com/sdekit/sdekit/sde"
)

// workerEvents are written by their worker alone.
type workerEvents struct {
	tasks, joins, localPops, failedSteals counter
	// Steals are push counters, so that a sampler can see each.
	closeSteals, farSteals, sharedSteals *sde.Counter
	idle                                 *sde.Recorder
}

// regions show in a trace what each worker does. A steal takes next to no time,
// so its region only marks the moment.
type regions struct {
	task, join, idle                  *sde.Region
	closeSteal, farSteal, sharedSteal *sde.Region
}

func declareRegions(lib *sde.Library) regions {
	return regions{
		task: lib.Region("task"), join: lib.Region("join"), idle: lib.Region("idle", sde.Wait),
		closeSteal: lib.Region("close_steal"), farSteal: lib.Region("far_steal"), sharedSteal: lib.Region("shared_steal"),
	}
}

// declareEvents declares the same names once per worker, under its label.
// Readers get the total, or pick a worker.
func (s *Scheduler) declareEvents(name string) {
	newLibrary := func(worker string, pending func() int) *sde.Library {
		lib := sde.NewLibrary("forkjoin", sde.Label("scheduler", name), sde.Label("worker", worker))
		sde.Func(lib, "pending", pending, sde.Instant, sde.Combine(sde.Sum), sde.Help("Tasks waiting in a queue."))
		s.libraries = append(s.libraries, lib)
		return lib
	}
	newLibrary("shared", s.shared.len)
	common := sde.NewLibrary("forkjoin", sde.Label("scheduler", name))
	s.libraries = append(s.libraries, common)
	for _, w := range s.workers {
		w.regions = declareRegions(common)
		w.events.declare(newLibrary(strconv.Itoa(w.id), w.queue.len))
	}
}

func (e *workerEvents) declare(lib *sde.Library) {
	e.tasks.declare(lib, "tasks", "Tasks run.")
	e.joins.declare(lib, "joins", "Join functions run.")
	e.localPops.declare(lib, "local_pops", "Tasks taken from the worker's own queue.")
	e.closeSteals = lib.Counter("close_steals", sde.Help("Tasks taken from a worker that shares a cache."))
	e.farSteals = lib.Counter("far_steals", sde.Help("Tasks taken from a worker that shares no cache."))
	e.sharedSteals = lib.Counter("shared_steals", sde.Help("Tasks taken from the shared queue."))
	lib.Group("steals", sde.Sum, "close_steals", "far_steals", "shared_steals")
	e.failedSteals.declare(lib, "failed_steals", "Visits to another worker's queue that gave no task.")
	e.idle = lib.Recorder("idle", sde.Unit("s"), sde.Help("Spells from finding no task to finding one."))
}
