package efficiency

import (
	"cmp"
	"slices"

	"github.com/sdekit/sdekit/analysis/scaling"
)

// Scaled is a run beside the one with the fewest locations.
type Scaled struct {
	*Result
	Index       int     // among the runs as given
	Computation float64 // the base's total useful time over this run's; per location in weak scaling
	Speedup     float64 // in weak scaling, of the rate at which the growing problem is solved
}

// Global is the parallel efficiency times the computation scaling.
func (s Scaled) Global() float64 { return s.Parallel() * s.Computation }

// Scale orders runs by their locations, and compares each with the first.
func Scale(runs []*Result, mode scaling.Mode) []Scaled {
	scaled := make([]Scaled, len(runs))
	for i, r := range runs {
		scaled[i] = Scaled{Result: r, Index: i}
	}
	slices.SortStableFunc(scaled, func(a, b Scaled) int { return cmp.Compare(a.Locations, b.Locations) })
	for i := range scaled {
		s, base := &scaled[i], scaled[0]
		growth := float64(s.Locations) / float64(base.Locations)
		s.Computation = float64(base.MeanUseful) / float64(s.MeanUseful)
		s.Speedup = float64(base.Length()) / float64(s.Length())
		if mode == scaling.Weak {
			s.Speedup *= growth
		} else {
			s.Computation /= growth
		}
	}
	return scaled
}
