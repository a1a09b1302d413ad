package forkjoin

import (
	"strconv"

	"github.com/sdekit/sdekit/sde"
)

// workerEvents are written by their worker alone.
type workerEvents struct {
	tasks, joins, localPops, failedSteals counter
	closeSteals, farSteals, sharedSteals  sampledCounter
	idle                                  *sde.Recorder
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
	s.idleness.declare(common)
	for _, w := range s.workers {
		w.regions = declareRegions(common)
		lib := newLibrary(strconv.Itoa(w.id), w.queue.len)
		w.events.declare(lib)
		sde.Func(lib, "idle_time", s.idleness.reader(&s.idleness.workers[w.id]), sde.Cumulative, sde.Help("Time without a task."))
	}
}

func (d *idleness) declare(lib *sde.Library) {
	sde.Func(lib, "idle_workers", d.idleWorkers, sde.Instant, sde.Combine(sde.Sum), sde.Help("Workers without a task."))
	sde.Func(lib, "concurrent_idle_time", d.reader(&d.concurrent), sde.Cumulative, sde.Help("Time with two or more workers idle."))
	sde.Func(lib, "serial_time", d.reader(&d.serial), sde.Cumulative, sde.Help("Time with all workers but one idle."))
	d.serialTicks.declare(lib, "serial_ticks", "Ticks, about a millisecond apart, that found all workers but one idle.")
}

func (e *workerEvents) declare(lib *sde.Library) {
	e.tasks.declare(lib, "tasks", "Tasks run.")
	e.joins.declare(lib, "joins", "Join functions run.")
	e.localPops.declare(lib, "local_pops", "Tasks taken from the worker's own queue.")
	e.closeSteals.declare(lib, "close_steals", "Tasks taken from a worker that shares a cache.")
	e.farSteals.declare(lib, "far_steals", "Tasks taken from a worker that shares no cache.")
	e.sharedSteals.declare(lib, "shared_steals", "Tasks taken from the shared queue.")
	lib.Group("steals", sde.Sum, "close_steals", "far_steals", "shared_steals")
	e.failedSteals.declare(lib, "failed_steals", "Visits to another worker's queue that gave no task.")
	e.idle = lib.Recorder("idle", sde.Unit("s"), sde.Help("Spells from finding no task to finding one."))
}
