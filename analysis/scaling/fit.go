package scaling

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// SerialFraction fits Amdahl's law, time = serial + parallel/processors, to a node in the
// setups of one's size, by least squares of the relative errors. It returns the serial share
// on one processor, kept between 0 and 1. That is NaN for weak scaling, and if one of
// those setups lacks the node.
func (s *Study) SerialFraction(n profile.Node, setup int) float64 {
	if s.Mode == Weak {
		return math.NaN()
	}
	// Each setup asks that serial*u + parallel*v be 1.
	var uu, uv, vv, u1, v1 float64
	base := s.Setups[setup].base
	for i := base; i < len(s.Setups) && s.Setups[i].base == base; i++ {
		u := s.Setups[base].time(n) / s.Setups[i].time(n)
		if !(u > 0) || math.IsInf(u, 0) {
			return math.NaN()
		}
		v := u / float64(s.Setups[i].Procs)
		uu, uv, vv, u1, v1 = uu+u*u, uv+u*v, vv+v*v, u1+u, v1+v
	}
	serial, parallel := max(u1*vv-v1*uv, 0), max(v1*uu-u1*uv, 0) // both times the determinant
	return serial / (serial + parallel)
}

// A Bound says how a measured size relates to the one that is sought.
type Bound uint8

const (
	About  Bound = iota // it was interpolated between two measured sizes
	AtMost              // the smallest size that was run is efficient enough
	Above               // the largest is not
)

func (b Bound) String() string { return [...]string{"about", "at most", "above"}[min(b, Above)] }

// A Need is the size of problem from which some processors are used well enough.
type Need struct {
	Procs int
	Size  float64
	Bound Bound
}

// Isoefficiency returns, for each number of processors but the fewest, the size from which
// the whole program keeps an efficiency. It interpolates in the logarithm of the size.
func (s *Study) Isoefficiency(efficiency float64) (needs []Need, err error) {
	if s.Setups[len(s.Setups)-1].base == 0 {
		return nil, errors.New("isoefficiency takes runs of several sizes")
	}
	byProcs := map[int][]int{}
	for i, setup := range s.Setups {
		if base := s.Setups[setup.base]; base.Procs != s.Setups[0].Procs {
			return nil, fmt.Errorf("the fewest processors are %d for size %g and %d for size %g, so their efficiencies do not compare",
				s.Setups[0].Procs, s.Setups[0].Size, base.Procs, base.Size)
		} else if setup.base != i {
			byProcs[setup.Procs] = append(byProcs[setup.Procs], i)
		}
	}
	for _, setups := range byProcs {
		needs = append(needs, s.need(setups, efficiency))
	}
	slices.SortFunc(needs, func(a, b Need) int { return a.Procs - b.Procs })
	return needs, nil
}

// need looks down from the largest size, so that one lucky small run does not decide.
func (s *Study) need(setups []int, efficiency float64) Need {
	for i, at := range slices.Backward(setups) {
		low, small := s.At(profile.Root, at).Efficiency, s.Setups[at]
		if low >= efficiency {
			continue
		}
		if i == len(setups)-1 {
			return Need{small.Procs, small.Size, Above}
		}
		high, large := s.At(profile.Root, setups[i+1]).Efficiency, s.Setups[setups[i+1]]
		return Need{small.Procs, small.Size * math.Pow(large.Size/small.Size, (efficiency-low)/(high-low)), About}
	}
	return Need{s.Setups[setups[0]].Procs, s.Setups[setups[0]].Size, AtMost}
}
