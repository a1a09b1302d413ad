package hpctoolkit

import (
	"github.com/sdekit/sdekit/analysis/internal/mpi"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
)

// noStack is the parent of the outermost regions.
const noStack = 0

// stacks are the contexts as paths of regions. Loops, lines and all inside a wait are left out.
type stacks struct {
	meta      *meta
	defs      *trace.Definitions
	nodes     []stackNode
	byContext []int32
	byNode    map[stackNode]int32
	byName    map[string]int32 // regions

	idle, unlisted int32
}

type stackNode struct{ parent, region int32 }

func newStacks(m *meta, defs *trace.Definitions) *stacks {
	s := &stacks{
		meta: m, defs: defs, nodes: []stackNode{{}}, byContext: make([]int32, len(m.contexts)),
		byNode: map[stackNode]int32{}, byName: map[string]int32{},
	}
	s.idle, s.unlisted = s.child(noStack, "<not running>", trace.Wait), s.child(noStack, "<unknown context>", trace.Unknown)
	for i := 1; i < len(m.contexts); i++ {
		stack, frame := s.byContext[m.contexts[i].parent], m.tree.Frame(m.contexts[i].node)
		working := stack == noStack || defs.Regions[s.nodes[stack].region].Role == trace.Work
		if working && frame.Kind != profile.Loop && frame.Kind != profile.Line && frame.Kind != profile.Instruction {
			stack = s.child(stack, frame.Name, roleOf(frame.Name))
		}
		s.byContext[i] = stack
	}
	return s
}

// roleOf gives plain waits, since samples show neither messages nor rounds.
func roleOf(name string) trace.Role {
	switch name {
	case "<no activity>", "<omp idle>", "<omp barrier wait>", "<omp task wait>", "<omp mutex wait>", "<gpu sync>":
		return trace.Wait
	}
	if _, isMPI := mpi.Role(name); isMPI {
		return trace.Wait
	}
	return trace.Work
}

func (s *stacks) child(parent int32, name string, role trace.Role) int32 {
	if _, known := s.byName[name]; !known {
		s.byName[name], s.defs.Regions = int32(len(s.defs.Regions)), append(s.defs.Regions, trace.Region{Name: name, Role: role})
	}
	node := stackNode{parent, s.byName[name]}
	if _, known := s.byNode[node]; !known {
		s.byNode[node], s.nodes = int32(len(s.nodes)), append(s.nodes, node)
	}
	return s.byNode[node]
}

func (s *stacks) of(id uint32) (stack int32, listed bool) {
	if id == 0 {
		return s.idle, true
	} else if context, listed := s.meta.byID[id]; listed {
		return s.byContext[context], true
	}
	return s.unlisted, false
}
