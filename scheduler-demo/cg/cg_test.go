package cg

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

func start(t *testing.T, side int) (*Solver, *forkjoin.Scheduler) {
	t.Helper()
	scheduler, err := forkjoin.New(forkjoin.Config{Workers: 3})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(scheduler.Close)
	s := New(side)
	t.Cleanup(s.Close)
	return s, scheduler
}

func solveOn(scheduler *forkjoin.Scheduler, s *Solver, x, b []float64, tolerance float64) (work Work, err error) {
	scheduler.Run(func(w *forkjoin.Worker) {
		s.Solve(w, x, b, tolerance, func(done Work, failure error) { work, err = done, failure })
	})
	return work, err
}

// Second differences of a parabola are exact, so b does not come from Multiply.
func TestKnownSolution(t *testing.T) {
	for _, side := range []int{1, 3, 21} {
		parabola := func(i int) float64 { return float64((i + 1) * (side - i)) }
		var want, b []float64
		for i := range side * side {
			u, v := parabola(i/side), parabola(i%side)
			want, b = append(want, u*v), append(b, 2*(u+v))
		}
		s, scheduler := start(t, side)
		x := make([]float64, len(b))
		for range 2 {
			work, err := solveOn(scheduler, s, x, b, 1e-12)
			if err != nil || !floats.EqualApprox(x, want, 1e-9) {
				t.Fatalf("side %d: got %v, %v; want %v", side, x, err, want)
			}
			got := s.residuals.Values()
			if forkjoin.Instrumented && (len(got) != work.Iterations || got[len(got)-1] > 1e-12*floats.Norm(b, 2)) {
				t.Errorf("side %d: %d iterations recorded %v", side, work.Iterations, got)
			}
		}
	}
}

func TestBadInput(t *testing.T) {
	s, scheduler := start(t, 2)
	for _, b := range [][]float64{{1}, {1, 2, 3, math.NaN()}} {
		if _, err := solveOn(scheduler, s, slices.Clone(b), b, 1e-6); err == nil {
			t.Errorf("solved for %v", b)
		}
	}
}
