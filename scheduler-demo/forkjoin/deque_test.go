package forkjoin

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestDequeOrderAndBound(t *testing.T) {
	var d deque
	d.init(3)
	older, newer := new(fork), new(fork)
	if got := d.push(older, 1) + d.push(newer, 5); got != 3 || d.len() != 3 {
		t.Fatalf("a queue of 3 took %d tasks and holds %d", got, d.len())
	}
	if d.pop() != newer || d.steal() != older || d.steal() != newer {
		t.Error("the owner must get the newest task, and a thief the oldest")
	}
	if d.pop() != nil || d.steal() != nil {
		t.Error("an empty queue gave a task")
	}
}

// A queue this short is nearly always down to the task that all compete for.
func TestDequeGivesEachTaskToOneTaker(t *testing.T) {
	var d deque
	d.init(2)
	take := func(f *fork) bool {
		if f != nil {
			f.begun.Add(1)
		}
		return f != nil
	}
	var done atomic.Bool
	var thieves sync.WaitGroup
	for range 2 {
		thieves.Go(func() {
			for !done.Load() {
				take(d.steal())
			}
		})
	}
	forks := make([]fork, 100_000)
	for i := range forks {
		d.push(&forks[i], 2)
		for take(d.pop()) {
			continue
		}
	}
	done.Store(true)
	thieves.Wait()
	for i := range forks {
		if got := forks[i].begun.Load(); got != 2 {
			t.Fatalf("the 2 tasks of fork %d were taken %d times", i, got)
		}
	}
}
