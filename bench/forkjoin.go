package main

import (
	"sync"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

const fibonacciOf, fibonacciIs = 20, 6765

func forkJoinFibonacci(t *trial) {
	s, err := forkjoin.New(forkjoin.Config{})
	t.must(err)
	defer s.Close()
	timeFibonacci(t, func(result *int) {
		s.Run(func(w *forkjoin.Worker) { forkTerms(w, fibonacciOf, result) })
	})
}

func goroutineFibonacci(t *trial) {
	timeFibonacci(t, func(result *int) { goTerms(fibonacciOf, result) })
}

func timeFibonacci(t *trial, compute func(result *int)) {
	total := 0
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			var result int
			compute(&result)
			total += result
		}
	})
	t.expect(float64(total), n*fibonacciIs)
}

func forkTerms(w *forkjoin.Worker, n int, result *int) {
	if n < 2 {
		*result = n
		return
	}
	var terms [2]int
	w.Fork(2,
		func(w *forkjoin.Worker, i int) { forkTerms(w, n-1-i, &terms[i]) },
		func(*forkjoin.Worker) { *result = terms[0] + terms[1] })
}

func goTerms(n int, result *int) {
	if n < 2 {
		*result = n
		return
	}
	var call struct { // one allocation for both
		terms [2]int
		done  sync.WaitGroup
	}
	call.done.Add(2)
	for i := range 2 {
		go func() {
			goTerms(n-1-i, &call.terms[i])
			call.done.Done()
		}()
	}
	call.done.Wait()
	*result = call.terms[0] + call.terms[1]
}
