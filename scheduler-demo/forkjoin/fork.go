package forkjoin

import (
	"fmt"
	"sync/atomic"
)

// A job is one call of Run.
type job struct {
	done    chan struct{}
	failure atomic.Pointer[TaskPanic] // the first
}

func (j *job) failed() bool { return j.failure.Load() != nil }

// A fork is one call of Fork. A queue holds a pointer to it for each task, and
// whoever takes one runs the next index, so a task allocates nothing.
type fork struct {
	begun      atomic.Int64
	unfinished atomic.Int64 // its tasks, and the forks made by them or by those forks' joins
	job        *job
	parent     *fork // nil for the fork that Run makes
	task       func(w *Worker, i int)
	join       func(w *Worker)

	// Guarded by the shared queue's lock.
	sharedTasks int
	sharedNext  *fork
}

func newFork(j *job, parent *fork, n int, task func(*Worker, int), join func(*Worker)) *fork {
	f := &fork{job: j, parent: parent, task: task, join: join}
	f.unfinished.Store(int64(n))
	return f
}

// A TaskPanic is what [Scheduler.Run] panics with when a task or a join did not return.
type TaskPanic struct {
	Value any    // the argument of panic; nil if the task called runtime.Goexit
	Stack []byte // the task's stack at that moment
}

func (p *TaskPanic) Error() string {
	if p.Value == nil {
		return fmt.Sprintf("forkjoin: a task called runtime.Goexit\n\n%s", p.Stack)
	}
	return fmt.Sprintf("forkjoin: a task panicked: %v\n\n%s", p.Value, p.Stack)
}

// Unwrap returns Value if it is an error.
func (p *TaskPanic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}
