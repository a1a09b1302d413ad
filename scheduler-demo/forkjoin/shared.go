package forkjoin

import (
	"sync"
	"sync/atomic"
)

// A sharedQueue holds, first in first out, the tasks that did not fit in a
// worker's queue. It is a list of forks, each with its number of tasks.
type sharedQueue struct {
	_          cacheLinePad
	tasks      atomic.Int64 // written under mu; idle workers read it without
	mu         sync.Mutex
	head, tail *fork
	_          cacheLinePad
}

// push adds n tasks of f, which must not be in the queue.
func (q *sharedQueue) push(f *fork, n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	f.sharedTasks = n
	if q.head == nil {
		q.head = f
	} else {
		q.tail.sharedNext = f
	}
	q.tail = f
	q.tasks.Add(int64(n))
}

func (q *sharedQueue) pop() *fork {
	if q.len() == 0 {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	f := q.head
	if f == nil {
		return nil
	}
	if f.sharedTasks--; f.sharedTasks == 0 {
		q.head, f.sharedNext = f.sharedNext, nil
	}
	q.tasks.Add(-1)
	return f
}

func (q *sharedQueue) len() int { return int(q.tasks.Load()) }
