package main

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/sdekit/sdekit/scheduler-demo/cg"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// A subject is a workload whose overhead is measured.
type subject struct {
	name, title string
	share       int // of the study's time
	minQueueLen int
	prepare     func(workload) (sliced, error)
}

var subjects = []subject{
	{name: "forkjoin", title: "the chains", share: 6, prepare: prepareChains},
	// A shorter queue would unfold the recursion breadth first.
	{name: "fib", title: "recursive Fibonacci", share: 1, minQueueLen: fibN + 1, prepare: prepareFib},
	{name: "cg", title: "conjugate gradients", share: 1, prepare: prepareSolver},
}

// sliced is a workload that runs a few milliseconds at a time.
type sliced struct {
	task   func(*forkjoin.Worker)
	result func() (tasks int, err error) // of the latest slice
	check  func() error                  // of what is too slow to check in each slice
}

// prepareChains lays the chains out in the memory that the variants share, so
// that each continues from the last. With memory of its own, a process would be
// faster or slower by where its pages happen to fall in the caches.
func prepareChains(l workload) (sliced, error) {
	ring := l.kib * 1024 / cellBytes / 2
	stride := 2*ring + savedCells
	if l.chains > math.MaxInt/cellBytes/stride {
		return sliced{}, errors.New("the chains do not fit in memory")
	}
	memory, err := mapSharedCells(l.chains * stride)
	if err != nil {
		return sliced{}, err
	}
	saved := func(i int) savedChain { return memory[i*stride:][:stride] }
	return sliced{
		task: func(w *forkjoin.Worker) {
			w.Fork(l.chains, func(w *forkjoin.Worker, i int) {
				c := saved(i).load(l)
				c.run(w, l.forks, func() { saved(i).store(c, l.forks) })
			}, nil)
		},
		result: func() (int, error) { return 1 + l.chains*(1+l.forks*l.tasks), nil },
		check: func() (err error) {
			for i := range l.chains {
				err = errors.Join(err, saved(i).load(l).check())
			}
			return err
		},
	}, nil
}

// A savedChain is a chain with no pointers: the cells below, and then two rings.
type savedChain []cell

const (
	savedSteps = iota
	savedSourceSum
	savedTargetSum
	savedCells
)

func (s savedChain) load(l workload) *chain {
	rings := s[savedCells:]
	first, second := rings[:len(rings)/2], rings[len(rings)/2:]
	switch steps := s[savedSteps].value; {
	case steps == 0:
		fresh := newChain(l)
		copy(first, fresh.source)
		s.store(fresh, 0)
	case steps%2 == 1:
		first, second = second, first
	}
	return &chain{tasks: l.tasks, source: first, target: second, sourceSum: s[savedSourceSum].value, targetSum: s[savedTargetSum].value}
}

func (s savedChain) store(c *chain, steps int) {
	s[savedSteps].value += uint64(steps)
	s[savedSourceSum].value, s[savedTargetSum].value = c.sourceSum, c.targetSum
}

const (
	fibN     = 22
	fibValue = 17711
	fibTasks = 2*28657 - 1 // twice the next Fibonacci number, less one
)

func prepareFib(workload) (sliced, error) {
	var got int
	return sliced{
		task: func(w *forkjoin.Worker) { got = 0; fib(w, fibN, &got) },
		result: func() (int, error) {
			if got != fibValue {
				return 0, fmt.Errorf("wrong result: fib(%d) = %d, want %d", fibN, got, fibValue)
			}
			return fibTasks, nil
		},
		check: func() error { return nil },
	}, nil
}

func fib(w *forkjoin.Worker, n int, result *int) {
	if n < 2 {
		*result = n
		return
	}
	var parts [2]int
	w.Fork(2,
		func(w *forkjoin.Worker, i int) { fib(w, n-1-i, &parts[i]) },
		func(*forkjoin.Worker) { *result = parts[0] + parts[1] })
}

const gridSide = 80

func prepareSolver(workload) (sliced, error) {
	const points = gridSide * gridSide
	want, b, x := make([]float64, points), make([]float64, points), make([]float64, points)
	for i := range want {
		want[i] = float64(i % 7)
	}
	solver := cg.New(gridSide)
	solver.Multiply(b, want)
	var work cg.Work
	var err error
	return sliced{
		task: func(w *forkjoin.Worker) {
			solver.Solve(w, x, b, 1e-8, func(done cg.Work, failure error) { work, err = done, failure })
		},
		result: func() (int, error) { return 1 + work.Tasks, err },
		check: func() error {
			if worst := floats.Distance(x, want, math.Inf(1)); !(worst < 1e-4) {
				return fmt.Errorf("wrong result: the solution is off by %g", worst)
			}
			return nil
		},
	}, nil
}
