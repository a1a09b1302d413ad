package forkjoin

import (
	"runtime/debug"
	"strconv"
	"time"

	"github.com/sdekit/sdekit/sde"
)

// An idle worker looks again after firstRetry, and then at doubling intervals.
// It parks after spinLimit, which is about what being woken costs.
const (
	firstRetry = 250 * time.Nanosecond
	spinLimit  = 50 * time.Microsecond
)

// A Worker runs tasks one at a time. A task may use the Worker that it is
// given only until it returns, and only on its own goroutine.
type Worker struct {
	queue deque

	scheduler  *Scheduler
	id         int
	place      place
	close, far []*deque // the other workers' queues, in the order tried
	current    *fork    // the fork that waits for the running task or join
	events     workerEvents
	regions    regions
	_          cacheLinePad
}

// ID returns the worker's number, from 0. It is the label "worker" of its events.
func (w *Worker) ID() int { return w.id }

// Fork queues task(_, 0) to task(_, n-1) and returns at once. When those tasks
// and all that they forked have finished, join runs, unless it is nil. A join
// may fork again, any number of times in a row, without using more memory.
func (w *Worker) Fork(n int, task func(w *Worker, i int), join func(w *Worker)) {
	if n < 0 {
		panic("forkjoin: negative number of tasks")
	}
	if n == 0 {
		// Some task has to finish for join to run.
		n, task = 1, func(*Worker, int) {}
	}
	w.current.unfinished.Add(1)
	f := newFork(w.current.job, w.current, n, task, join)
	if queued := w.queue.push(f, n); queued < n {
		w.scheduler.shared.push(f, n-queued)
	}
	w.scheduler.parking.wake(n)
}

// chooseVictims starts each worker's search at its successor, so that thieves
// spread over their victims.
func (w *Worker) chooseVictims() {
	all := w.scheduler.workers
	for offset := 1; offset < len(all); offset++ {
		if victim := all[(w.id+offset)%len(all)]; victim.place.cache == w.place.cache {
			w.close = append(w.close, &victim.queue)
		} else {
			w.far = append(w.far, &victim.queue)
		}
	}
}

// work is the worker's goroutine. A task that panics or calls Goexit ends it,
// and another takes over; that spares every other task a deferred call.
func (w *Worker) work() {
	sde.NameGoroutine("worker " + strconv.Itoa(w.id))
	if w.place.pinned {
		unpin := pin(w.place.cpu)
		defer unpin()
	}
	var running sde.Span // of the task or join
	defer func() {
		if w.current == nil {
			w.scheduler.stopped.Done()
			return
		}
		running.End()
		w.current.job.failure.CompareAndSwap(nil, &TaskPanic{Value: recover(), Stack: debug.Stack()})
		go w.work()
	}()

	w.finish(&running) // what the previous goroutine left, if any
	for f := w.next(); f != nil; f = w.next() {
		w.current = f
		if !f.job.failed() {
			w.events.tasks.inc()
			running = w.regions.task.Begin()
			f.task(w, int(f.begun.Add(1)-1))
			running.End()
		}
		w.finish(&running)
	}
}

// finish reports the end of the running task. If its fork waited for nothing
// else, the join runs here, as part of the parent fork, and so on upwards.
func (w *Worker) finish(running *sde.Span) {
	for w.current != nil && w.current.unfinished.Add(-1) == 0 {
		f := w.current
		join := f.join
		f.task, f.join = nil, nil // a queue's used slots still point to f
		w.current = f.parent
		switch {
		case f.parent == nil:
			close(f.job.done)
		case join != nil && !f.job.failed():
			w.events.joins.inc()
			*running = w.regions.join.Begin()
			join(w)
			running.End()
		}
	}
	w.current = nil
}

// next waits for a task. It returns nil when the scheduler closes.
func (w *Worker) next() *fork {
	if f := w.queue.pop(); f != nil {
		w.events.localPops.inc()
		return f
	}
	if f := w.steal(); f != nil {
		return f
	}
	return w.idle()
}

func (w *Worker) steal() *fork {
	if f := w.stealFrom(w.close); f != nil {
		w.events.closeSteals.inc()
		w.regions.closeSteal.Begin().End()
		return f
	}
	if f := w.stealFrom(w.far); f != nil {
		w.events.farSteals.inc()
		w.regions.farSteal.Begin().End()
		return f
	}
	if f := w.scheduler.shared.pop(); f != nil {
		w.events.sharedSteals.inc()
		w.regions.sharedSteal.Begin().End()
		return f
	}
	return nil
}

func (w *Worker) stealFrom(victims []*deque) *fork {
	for _, victim := range victims {
		if f := victim.steal(); f != nil {
			return f
		}
		w.events.failedSteals.inc()
	}
	return nil
}

// idle spins and parks by turns until there is a task or the scheduler closes.
func (w *Worker) idle() *fork {
	defer w.regions.idle.Begin().End()
	before := w.scheduler.idleness.set(w.id, true)
	for {
		if f := w.spin(); f != nil {
			after := w.scheduler.idleness.set(w.id, false)
			w.events.idle.Record((after - before).Seconds())
			return f
		}
		if open := w.scheduler.parking.park(w.scheduler.hasTasks); !open {
			return nil
		}
	}
}

// spin does not yield between tries: for a pinned worker that would hand its P
// to another thread, which costs as much as parking.
func (w *Worker) spin() *fork {
	start := time.Now()
	for retry := firstRetry; retry < spinLimit; retry *= 2 {
		for time.Since(start) < retry {
			continue
		}
		if f := w.steal(); f != nil {
			return f
		}
	}
	return nil
}
