// Package forkjoin is a work-stealing fork-join scheduler, instrumented as a
// library author would do it. It imports sde and knows nothing of its readers;
// events.go holds all the declarations.
//
// Each worker has a bounded queue, and the tasks that do not fit there go to
// one shared queue. A worker looks for a task in its own queue, then in those
// of the workers that share a cache with it, then in the others', then in the
// shared queue. If it keeps finding none, it parks.
//
// A task never waits for the tasks that it forks. It names a function to run
// after them, so a worker's stack holds one task at a time.
package forkjoin

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/sdekit/sdekit/sde"
)

const (
	defaultQueueLen = 256
	maxQueueLen     = 1 << 20
)

// Config describes a scheduler. Its zero value is ready to use.
type Config struct {
	Name     string   // the label "scheduler" of its events; "default" if empty
	Workers  int      // GOMAXPROCS if 0
	QueueLen int      // how many tasks a worker's queue holds; 256 if 0
	Topology Topology // which workers are close; all, if zero
}

// A Scheduler runs tasks on a fixed number of workers.
type Scheduler struct {
	workers   []*Worker
	shared    sharedQueue
	parking   parking
	idleness  idleness
	libraries []*sde.Library

	open    sync.RWMutex // read-locked by each Run, so that Close waits for them
	closed  bool
	stopped sync.WaitGroup
}

// New starts a scheduler's workers, which live until Close.
func New(c Config) (*Scheduler, error) {
	if c.Workers < 0 {
		return nil, fmt.Errorf("forkjoin: cannot have %d workers", c.Workers)
	}
	if c.QueueLen < 0 || c.QueueLen > maxQueueLen {
		return nil, fmt.Errorf("forkjoin: queue length %d is not between 1 and %d", c.QueueLen, maxQueueLen)
	}
	s := new(Scheduler)
	s.parking.init()
	for id := range cmp.Or(c.Workers, runtime.GOMAXPROCS(0)) {
		w := &Worker{scheduler: s, id: id, place: c.Topology.place(id)}
		w.queue.init(cmp.Or(c.QueueLen, defaultQueueLen))
		s.workers = append(s.workers, w)
	}
	s.idleness.init(len(s.workers))
	s.declareEvents(cmp.Or(c.Name, "default"))
	s.stopped.Add(len(s.workers))
	for _, w := range s.workers {
		w.chooseVictims()
		go w.work()
	}
	return s, nil
}

// Workers returns the number of workers.
func (s *Scheduler) Workers() int { return len(s.workers) }

// Run runs task, and returns when it and all that it forked have finished.
// Several goroutines may call Run at once, but a task must not.
//
// If a task panics, those of this call that have not begun are dropped. Once
// the others have returned, Run panics with a [*TaskPanic]. The scheduler stays
// usable.
func (s *Scheduler) Run(task func(w *Worker)) {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.closed {
		panic("forkjoin: Run after Close")
	}
	j := &job{done: make(chan struct{})}
	s.shared.push(newFork(j, nil, 1, func(w *Worker, _ int) { task(w) }, nil), 1)
	s.parking.wake(1)
	<-j.done
	if p := j.failure.Load(); p != nil {
		panic(p)
	}
}

// Close waits for the calls of Run in progress, stops the workers and retires
// their events.
func (s *Scheduler) Close() {
	s.open.Lock()
	defer s.open.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	s.parking.close()
	s.stopped.Wait()
	for _, lib := range s.libraries {
		lib.Close()
	}
}

func (s *Scheduler) hasTasks() bool {
	return s.shared.len() > 0 || slices.ContainsFunc(s.workers, func(w *Worker) bool { return w.queue.len() > 0 })
}
