// Package scaling compares runs of one program on different numbers of processors.
package scaling

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A Run is one measurement of the program.
type Run struct {
	View  *profile.View // flat or top-down, as in the other runs
	Procs int
	Size  float64 // of the problem, in any unit; 0 if it does not vary

	// Elapsed is the run's length in seconds, if known. A CPU profile has no idle time, so
	// when all runs have this and the metric is a time, it is the time of the root.
	Elapsed float64
}

// Own returns v with each node's own value for its total, the root's aside. Overheads
// then fall on the code that causes them, and not on all its callers too.
func Own(v *profile.View) *profile.View {
	own := *v
	own.Total = slices.Clone(v.Self)
	own.Total[profile.Root] = v.Total[profile.Root]
	return &own
}

// A Mode says how the problem changes with the processors.
type Mode uint8

const (
	Strong Mode = iota // it stays the same
	Weak               // it grows in proportion
)

// A Setup is the runs that have the same processors and size. Their values are averaged.
type Setup struct {
	Procs int
	Size  float64
	Runs  int

	base  int       // the setup of this size with the fewest processors
	costs []float64 // by node, summed over processors
}

// A Study has the total of every node in every setup.
type Study struct {
	Tree    *profile.Tree
	Measure profile.Measure
	Mode    Mode
	Setups  []Setup // by size, and then by processors
	Elapsed bool    // the root's times are the runs' lengths
}

// Compare lines up runs by their paths. A node that a run lacks costs nothing there.
func Compare(mode Mode, runs ...Run) (*Study, error) {
	if err := check(mode, runs); err != nil {
		return nil, err
	}
	runs = slices.SortedStableFunc(slices.Values(runs), func(a, b Run) int {
		return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.Procs, b.Procs))
	})
	s := &Study{Tree: profile.NewTree(), Measure: runs[0].View.Measure, Mode: mode}
	s.Elapsed = s.Measure.Unit == "s" && !slices.ContainsFunc(runs, func(r Run) bool { return !(r.Elapsed > 0) })
	nodes := make([][]profile.Node, len(runs))
	for i, r := range runs {
		nodes[i] = s.Tree.Graft(r.View.Tree)
	}
	for i, r := range runs {
		s.add(r, nodes[i])
	}
	for i, setup := range s.Setups {
		if setup.base == i && (i+1 == len(s.Setups) || s.Setups[i+1].base != i) {
			return nil, onlyOneSetup(setup)
		}
	}
	return s, nil
}

func check(mode Mode, runs []Run) error {
	if len(runs) < 2 {
		return errors.New("scaling takes two runs or more")
	}
	for i, r := range runs {
		switch m, first := r.View.Measure, runs[0].View.Measure; {
		case r.Procs < 1:
			return fmt.Errorf("run %d has %d processors", i+1, r.Procs)
		case !(r.Size >= 0) || math.IsInf(r.Size, 0) || (r.Size == 0) != (runs[0].Size == 0):
			return fmt.Errorf("run %d has the size %g; all sizes must be above 0", i+1, r.Size)
		case mode == Weak && r.Size != 0:
			return errors.New("weak scaling takes no sizes, since they follow the processors")
		case m.Derived():
			return fmt.Errorf("%s is a formula, and scaling needs a cost that adds up", m.Name)
		case m.Unit != first.Unit:
			return fmt.Errorf("run %d measures %q and run 1 %q, in different units", i+1, m.Name, first.Name)
		}
	}
	return nil
}

func onlyOneSetup(s Setup) error {
	if s.Size == 0 {
		return fmt.Errorf("all runs have the same number of processors, %d", s.Procs)
	}
	return fmt.Errorf("size %g was only run on %d processors; if sizes follow the processors, that is weak scaling", s.Size, s.Procs)
}

// add takes runs in the order of their setups.
func (s *Study) add(r Run, nodes []profile.Node) {
	if last := len(s.Setups) - 1; last < 0 || s.Setups[last].Size != r.Size || s.Setups[last].Procs != r.Procs {
		next := Setup{Procs: r.Procs, Size: r.Size, base: last + 1, costs: make([]float64, s.Tree.Len())}
		if last >= 0 && s.Setups[last].Size == r.Size {
			next.base = s.Setups[last].base
		}
		s.Setups = append(s.Setups, next)
	}
	setup := &s.Setups[len(s.Setups)-1]
	setup.Runs++
	for from, cost := range r.View.Total {
		if nodes[from] == profile.Root && s.Elapsed {
			cost = r.Elapsed * float64(r.Procs)
		}
		setup.costs[nodes[from]] += cost
	}
}

func (s *Setup) time(n profile.Node) float64 { return s.costs[n] / float64(s.Runs*s.Procs) }

// A Point is a node in one setup, against the setup of that size with the fewest processors.
type Point struct {
	Time                float64 // the node's total, averaged over the processors
	Speedup, Efficiency float64 // NaN if it costs nothing in this setup; weak speedup is scaled
	Overhead            float64 // the cost beyond perfect scaling, summed over the processors
}

// At returns a node's figures in the setup of that index.
func (s *Study) At(n profile.Node, setup int) Point {
	here := &s.Setups[setup]
	base := &s.Setups[here.base]
	growth := float64(here.Procs) / float64(base.Procs)
	ideal := base.time(n)
	if s.Mode == Strong {
		ideal /= growth
	}
	p := Point{Time: here.time(n), Efficiency: math.NaN()}
	if p.Time > 0 {
		p.Efficiency = ideal / p.Time
	}
	p.Speedup, p.Overhead = p.Efficiency*growth, (p.Time-ideal)*float64(here.Procs)
	return p
}

// Worst returns the nodes that have a cost: the root, and then the others by falling
// overhead in the last setup.
func (s *Study) Worst() (nodes []profile.Node) {
	overheads := make([]float64, s.Tree.Len())
	for n := profile.Root + 1; int(n) < s.Tree.Len(); n++ {
		if slices.ContainsFunc(s.Setups, func(setup Setup) bool { return setup.costs[n] != 0 }) {
			nodes, overheads[n] = append(nodes, n), s.At(n, len(s.Setups)-1).Overhead
		}
	}
	slices.SortFunc(nodes, func(a, b profile.Node) int {
		if overheads[a] != overheads[b] {
			return cmp.Compare(overheads[b], overheads[a])
		}
		return cmp.Or(cmp.Compare(s.Tree.Frame(a).Name, s.Tree.Frame(b).Name), cmp.Compare(a, b))
	})
	return slices.Insert(nodes, 0, profile.Root)
}
