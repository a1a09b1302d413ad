package profile

import (
	"math"
	"slices"

	"github.com/sdekit/sdekit/internal/glob"
)

// A Reduction says which contexts to leave out. Its zero value keeps all.
// In its patterns, * stands for any text.
type Reduction struct {
	// These drop a context with its descendants. Shares are from 0 to 1, of
	// the totals of Metric, which is anything that [Shape.Measure] takes.
	MinShare, MinParentShare float64
	Metric                   string
	Locations                []int32 // that the shares are of; nil for all
	MaxDepth                 int     // 0 for any

	// Internals has patterns of a library's functions or modules, or the presets go, mpi,
	// openmp and cuda. The call that enters the library is kept, and so is the code that it calls back.
	Internals []string

	// These drop single contexts, whose children move up.
	Keep, Drop    []string // patterns of names; without Keep, all are kept
	NeedLines     bool     // drop what has no source line
	NoCallSites   bool     // drop the lines and instructions that lead to calls
	FunctionsOnly bool     // drop all loops, lines and instructions
}

// Reduce returns s without the contexts that r leaves out, in the way of [Filter].
func Reduce(s Source, r Reduction) (Source, error) {
	tree := s.Shape().Tree
	dropped := tree.matchFrames(r.drops)
	if !slices.Contains(dropped[1:], true) && r.MinShare == 0 && r.MinParentShare == 0 && r.MaxDepth == 0 && len(r.Internals) == 0 && !r.NoCallSites {
		return s, nil
	}
	small, err := r.small(s)
	if err != nil {
		return nil, err
	}
	internal, callSites := internals(tree, r.Internals), callSites(tree)
	depths := make([]int32, tree.Len()) // of the contexts that are kept
	return Filter(s, func(n Node) bool {
		depths[n] = depths[tree.Parent(n)]
		if small[n] || internal[n] || dropped[tree.FrameID(n)] || r.NoCallSites && callSites[n] || r.MaxDepth > 0 && int(depths[n]) >= r.MaxDepth {
			return false
		}
		depths[n]++
		return true
	}), nil
}

func (r *Reduction) drops(f *Frame) bool {
	return len(r.Keep) > 0 && !matchesAny(r.Keep, f.Name) || matchesAny(r.Drop, f.Name) ||
		r.NeedLines && f.Kind != Entry && f.Line == 0 || r.FunctionsOnly && f.isInFunction()
}

func (f *Frame) isInFunction() bool { return f.Kind != Function && f.Kind != Entry }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, name) })
}

// Named returns a test for the frames whose name fits any of some patterns, in which * stands for any text.
func Named(patterns ...string) func(*Frame) bool {
	return func(f *Frame) bool { return matchesAny(patterns, f.Name) }
}

// small marks the contexts under the least shares, and their descendants.
func (r *Reduction) small(s Source) ([]bool, error) {
	tree := s.Shape().Tree
	small := make([]bool, tree.Len())
	if r.MinShare == 0 && r.MinParentShare == 0 {
		return small, nil
	}
	m, err := s.Shape().Measure(r.Metric)
	if err != nil {
		return nil, err
	}
	v, err := TopDown(s, m, r.Locations)
	if err != nil {
		return nil, err
	}
	for n := Node(1); int(n) < tree.Len(); n++ {
		parent := tree.Parent(n)
		least := max(r.MinShare*math.Abs(v.Total[Root]), r.MinParentShare*math.Abs(v.Total[parent]))
		small[n] = small[parent] || math.Abs(v.Total[n]) < least
	}
	return small, nil
}

func callSites(t *Tree) []bool {
	sites := make([]bool, t.Len())
	for n := range Node(t.Len()) {
		parent := t.Parent(n)
		kind := t.Frame(parent).Kind
		sites[parent] = kind == Line || kind == Instruction
	}
	return sites
}
