// Package cg solves Poisson's equation on a square grid by conjugate gradients,
// on a fork-join scheduler. It records the residual of each iteration in the
// series sde:::cg::residual.
package cg

import (
	"cmp"
	"fmt"
	"math"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
	"github.com/sdekit/sdekit/sde"
)

// bands is how many tasks share a pass over the grid.
const bands = 8

// A Solver solves Ax = b, where A is the five-point Laplacian with a boundary
// of zeros. Vectors hold the grid row by row. It does one solve at a time.
type Solver struct {
	side      int
	r, p, ap  []float64 // the residual, the direction, and A times that
	zeros     []float64 // the row beyond an edge
	partial   [bands]float64
	lib       *sde.Library
	residuals *sde.Series[float64]
}

// New returns a solver for a grid of side by side points.
func New(side int) *Solver {
	vector := func() []float64 { return make([]float64, side*side) }
	lib := sde.NewLibrary("cg")
	return &Solver{
		side: side, r: vector(), p: vector(), ap: vector(), zeros: make([]float64, side), lib: lib,
		residuals: sde.NewSeries(lib, "residual", cmp.Compare[float64], sde.Help("The residual's norm after each iteration of the latest solve.")),
	}
}

// Close retires the solver's events.
func (s *Solver) Close() { s.lib.Close() }

// Multiply sets b to Ax.
func (s *Solver) Multiply(b, x []float64) { s.multiply(b, x, 0, len(x)) }

// multiply does whole rows, from point lo to hi, and returns their share of x·Ax.
func (s *Solver) multiply(b, x []float64, lo, hi int) (dot float64) {
	for start := lo; start < hi; start += s.side {
		row, above, below := x[start:][:s.side], s.zeros, s.zeros
		if start > 0 {
			above = x[start-s.side:]
		}
		if start+s.side < len(x) {
			below = x[start+s.side:]
		}
		for i, centre := range row {
			sum := 4*centre - above[i] - below[i]
			if i > 0 {
				sum -= row[i-1]
			}
			if i+1 < len(row) {
				sum -= row[i+1]
			}
			b[start+i] = sum
			dot += centre * sum
		}
	}
	return dot
}

// Work is what a solve took.
type Work struct{ Iterations, Tasks int }

// Solve sets x so that the residual's norm is at most tolerance times that of b,
// and then calls done. Like Fork, it returns at once.
func (s *Solver) Solve(w *forkjoin.Worker, x, b []float64, tolerance float64, done func(Work, error)) {
	if len(x) != len(s.r) || len(b) != len(s.r) {
		done(Work{}, fmt.Errorf("cg: vectors of %d and %d points for a grid of %d", len(x), len(b), len(s.r)))
		return
	}
	s.residuals.Reset()
	clear(x)
	clear(s.p)
	copy(s.r, b)
	run := solve{Solver: s, x: x, done: done}
	for _, v := range b {
		run.rr += v * v
	}
	run.goal = run.rr * tolerance * tolerance
	run.iterate(w)
}

// A solve is the state of one call of Solve.
type solve struct {
	*Solver
	Work
	x           []float64
	rr, goal    float64 // r·r, and the value that ends the solve
	alpha, beta float64
	done        func(Work, error)
}

func (s *solve) iterate(w *forkjoin.Worker) {
	switch {
	case math.IsNaN(s.rr), math.IsInf(s.rr, 0), s.Iterations > 2*len(s.x): // exact arithmetic needs one a point at most
		s.done(s.Work, fmt.Errorf("cg: the residual is %g after %d iterations", math.Sqrt(s.rr), s.Iterations))
		return
	case s.rr <= s.goal:
		s.done(s.Work, nil)
		return
	}
	s.Iterations++
	s.pass(w, s.turn, func(w *forkjoin.Worker, _ float64) {
		s.pass(w, s.project, func(w *forkjoin.Worker, pAp float64) {
			s.alpha = s.rr / pAp
			s.pass(w, s.advance, func(w *forkjoin.Worker, rr float64) {
				s.beta, s.rr = rr/s.rr, rr
				s.residuals.Record(math.Sqrt(rr))
				s.iterate(w)
			})
		})
	})
}

// pass runs kernel on each band of rows, and gives next the sum of the results.
// It adds them in order, so that no schedule changes the answer.
func (s *solve) pass(w *forkjoin.Worker, kernel func(lo, hi int) float64, next func(*forkjoin.Worker, float64)) {
	s.Tasks += bands
	w.Fork(bands, func(_ *forkjoin.Worker, band int) {
		s.partial[band] = kernel(s.side*band/bands*s.side, s.side*(band+1)/bands*s.side)
	}, func(w *forkjoin.Worker) {
		var sum float64
		for _, part := range s.partial {
			sum += part
		}
		next(w, sum)
	})
}

func (s *solve) turn(lo, hi int) float64 {
	p, beta := s.p[lo:hi], s.beta
	for i, r := range s.r[lo:hi] {
		p[i] = r + beta*p[i]
	}
	return 0
}

func (s *solve) project(lo, hi int) float64 { return s.multiply(s.ap, s.p, lo, hi) }

func (s *solve) advance(lo, hi int) (rr float64) {
	x, r, ap, alpha := s.x[lo:hi], s.r[lo:hi], s.ap[lo:hi], s.alpha
	for i, p := range s.p[lo:hi] {
		x[i] += alpha * p
		r[i] -= alpha * ap[i]
		rr += r[i] * r[i]
	}
	return rr
}
