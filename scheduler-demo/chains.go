package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// A workload is a number of independent chains of forks and joins. Each chain
// sweeps its own data once per fork, so it is fast while that data stays in a
// cache, and slow when the scheduler mixes it with the other chains.
type workload struct {
	chains int
	forks  int // in each chain
	tasks  int // in each fork
	kib    int // of data in each chain

	serial time.Duration // of each planted serial phase; 0 for none
}

// A cell fills a cache line, so that a sweep waits for memory and not for arithmetic.
type cell struct {
	value uint64
	_     [cellBytes - 8]byte
}

const (
	cellBytes = 64
	maxKiB    = 1 << 20
)

func (l workload) validate() error {
	if min(l.chains, l.forks, l.tasks, l.kib) < 1 {
		return errors.New("-chains, -forks, -tasks and -size must be at least 1")
	}
	if l.serial < 0 {
		return errors.New("-serial must not be negative")
	}
	if l.kib > maxKiB {
		return fmt.Errorf("-size must be at most %d", maxKiB)
	}
	return nil
}

func (l workload) describe() string {
	text := fmt.Sprintf("%d chains of %d forks of %d tasks, %d KiB a chain", l.chains, l.forks, l.tasks, l.kib)
	if l.serial > 0 {
		text += fmt.Sprintf(", %d serial phases of %v", checkpoints, l.serial)
	}
	return text
}

// run runs the chains to their ends and checks their results. Serial phases
// divide the forks into legs: every chain ends one leg before the phase begins.
func (l workload) run(s *forkjoin.Scheduler) error {
	legs := 1
	if l.serial > 0 {
		legs += checkpoints
	}
	chains, errs := make([]*chain, l.chains), make([]error, l.chains)
	var checkpointErr error
	var runLeg func(w *forkjoin.Worker, leg int)
	runLeg = func(w *forkjoin.Worker, leg int) {
		last := leg == legs-1
		var next func(*forkjoin.Worker)
		if !last {
			next = func(w *forkjoin.Worker) {
				if checkpointErr = checkpoint(chains, l.serial); checkpointErr == nil {
					runLeg(w, leg+1)
				}
			}
		}
		w.Fork(l.chains, func(w *forkjoin.Worker, i int) {
			if leg == 0 {
				chains[i] = newChain(l)
			}
			chains[i].run(w, (l.forks+leg)/legs, func() {
				if last {
					errs[i], chains[i] = chains[i].check(), nil
				}
			})
		}, next)
	}
	s.Run(func(w *forkjoin.Worker) { runLeg(w, 0) })
	return errors.Join(append(errs, checkpointErr)...)
}

// A chain has two rings of cells. A step adds to each cell of one ring its two
// neighbours in the other, and then the rings change places.
//
// A step therefore adds twice the source's sum to the target's, modulo 2^64.
// That predicts the result without repeating the work, and a task that is
// lost, repeated or run before its neighbours breaks the prediction.
type chain struct {
	tasks                int
	source, target       []cell
	sourceSum, targetSum uint64 // as predicted
}

func newChain(l workload) *chain {
	cells := l.kib * 1024 / cellBytes / 2
	c := &chain{tasks: l.tasks, source: make([]cell, cells), target: make([]cell, cells)}
	for i := range c.source {
		c.source[i].value = uint64(i + 1)
	}
	c.sourceSum = sum(c.source)
	return c
}

// run takes that many steps, each a fork, and then calls done.
func (c *chain) run(w *forkjoin.Worker, steps int, done func()) {
	if steps == 0 {
		done()
		return
	}
	w.Fork(c.tasks, c.sweep, func(w *forkjoin.Worker) {
		c.endStep()
		c.run(w, steps-1, done)
	})
}

// sweep does one task's share of a step.
func (c *chain) sweep(_ *forkjoin.Worker, task int) {
	source, target := c.source, c.target
	n := len(source)
	bound := func(task int) int { return int(int64(n) * int64(task) / int64(c.tasks)) }
	for i, end := bound(task), bound(task+1); i < end; i++ {
		left, right := i-1, i+1
		if left < 0 {
			left = n - 1
		}
		if right == n {
			right = 0
		}
		target[i].value += source[left].value + source[right].value
	}
}

func (c *chain) endStep() {
	c.source, c.target = c.target, c.source
	c.sourceSum, c.targetSum = c.targetSum+2*c.sourceSum, c.sourceSum
}

func (c *chain) check() error {
	if source, target := sum(c.source), sum(c.target); source != c.sourceSum || target != c.targetSum {
		return fmt.Errorf("wrong result: a chain sums to %#x and %#x, want %#x and %#x", source, target, c.sourceSum, c.targetSum)
	}
	return nil
}

func sum(cells []cell) (total uint64) {
	for i := range cells {
		total += cells[i].value
	}
	return total
}
