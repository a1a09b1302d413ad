package profile

import (
	"math/bits"
	"slices"
)

// A Kind says what a frame is.
type Kind uint8

const (
	Function Kind = iota // or a region
	Loop
	Line
	Instruction
	Entry // where a kind of thread begins, and the root
)

func (k Kind) String() string {
	return [...]string{"function", "loop", "line", "instruction", "entry"}[min(k, Entry)]
}

// A Frame is a step of a call path.
type Frame struct {
	Name         string // as people read it: "main.solve", "loop at grid.c:52"
	File, Module string
	Line         int32
	Kind         Kind
}

// Identity returns what tells f from other frames. For a function that is its name
// alone, so that runs of different builds line up.
func (f Frame) Identity() Frame {
	if f.Kind == Function {
		return Frame{Name: f.Name}
	}
	return f
}

// A FrameID numbers the frames of one tree, from 0.
type FrameID int32

// A Node is a calling context. A tree numbers its nodes from 0, each after its parent.
type Node int32

// Root stands for the whole program. It is its own parent, and no part of a path.
const Root Node = 0

// A Tree is a set of call paths. It only grows. Reading it is safe for concurrent use.
type Tree struct {
	frames    []Frame
	functions map[string]FrameID
	others    map[Frame]FrameID
	edges     []edge // by node

	// Most nodes come right after their parent, as paths are added whole. The others are
	// in a hash table, half full at most, in which Root is an empty slot.
	slots  []Node
	hashed int
}

type edge struct {
	parent Node
	frame  FrameID
}

// NewTree returns a tree that has only its root.
func NewTree() *Tree {
	t := &Tree{functions: map[string]FrameID{}, others: map[Frame]FrameID{}, edges: []edge{{}}, slots: make([]Node, 16)}
	t.Intern(Frame{Name: "application", Kind: Entry})
	return t
}

// Len returns the number of nodes, the root included.
func (t *Tree) Len() int { return len(t.edges) }

// Frames returns the frames by their ids. The caller must not change them.
func (t *Tree) Frames() []Frame { return t.frames }

// Parent returns the context that n was called from.
func (t *Tree) Parent(n Node) Node { return t.edges[n].parent }

// FrameID returns the id of n's frame.
func (t *Tree) FrameID(n Node) FrameID { return t.edges[n].frame }

// Frame returns the last step of n's path.
func (t *Tree) Frame(n Node) *Frame { return &t.frames[t.edges[n].frame] }

// Intern returns the id of the frame with f's identity, and adds f if there is none.
func (t *Tree) Intern(f Frame) FrameID {
	if f.Kind == Function {
		return intern(t, t.functions, f.Name, &f)
	}
	return intern(t, t.others, f, &f)
}

func intern[K comparable](t *Tree, ids map[K]FrameID, key K, f *Frame) FrameID {
	id, known := ids[key]
	if !known {
		id = FrameID(len(t.frames))
		ids[key], t.frames = id, append(t.frames, *f)
	}
	return id
}

// Child returns the context of a frame under a parent, and adds it if need be.
func (t *Tree) Child(parent Node, frame FrameID) Node {
	e := edge{parent, frame}
	child := parent + 1
	if int(child) == len(t.edges) {
		t.add(e)
		return child
	} else if t.edges[child] == e {
		return child
	}
	slot := t.slot(e)
	if *slot != Root {
		return *slot
	}
	child = Node(len(t.edges))
	*slot = child
	t.add(e)
	if t.hashed++; 2*t.hashed > len(t.slots) {
		t.rehash()
	}
	return child
}

// add doubles the room, where append would copy a large tree five times as much.
func (t *Tree) add(e edge) {
	if len(t.edges) == cap(t.edges) {
		t.Grow(len(t.edges))
	}
	t.edges = append(t.edges, e)
}

func (t *Tree) rehash() {
	t.slots = make([]Node, 4*len(t.slots))
	for i, e := range t.edges[1:] {
		if e.parent != Node(i) {
			*t.slot(e) = Node(i + 1)
		}
	}
}

func (t *Tree) slot(e edge) *Node {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := (uint64(e.parent)<<32 | uint64(e.frame)) * goldenRatio
	mask := uint64(len(t.slots) - 1)
	for i := (hash ^ hash>>32) * goldenRatio >> bits.LeadingZeros64(mask); ; i = (i + 1) & mask {
		if slot := &t.slots[i]; *slot == Root || t.edges[*slot] == e {
			return slot
		}
	}
}

// Grow makes room for n more nodes.
func (t *Tree) Grow(n int) {
	if len(t.edges)+n > cap(t.edges) {
		// Unlike slices.Grow, this leaves fresh memory untouched until it is used.
		t.edges = append(make([]edge, 0, max(len(t.edges)+n, cap(t.edges)*5/4)), t.edges...)
	}
}

// Path returns the contexts from the outermost one to n.
func (t *Tree) Path(n Node) (path []Node) {
	for ; n != Root; n = t.Parent(n) {
		path = append(path, n)
	}
	slices.Reverse(path)
	return path
}

// Graft adds the paths of another tree, and returns the node here of each node there.
func (t *Tree) Graft(other *Tree) []Node {
	frames := make([]FrameID, len(other.frames))
	for i, f := range other.frames {
		frames[i] = t.Intern(f)
	}
	nodes := make([]Node, other.Len())
	for i, e := range other.edges[1:] {
		nodes[i+1] = t.Child(nodes[e.parent], frames[e.frame])
	}
	return nodes
}

// Totals returns each node's own value plus those of its descendants.
func (t *Tree) Totals(self []float64) []float64 {
	totals := slices.Clone(self)
	for n := len(totals) - 1; n > 0; n-- {
		totals[t.edges[n].parent] += totals[n]
	}
	return totals
}

// Children is an index of a tree as it was when the index was made.
type Children struct {
	ends  []int32
	nodes []Node
}

// Children indexes the tree from the top down.
func (t *Tree) Children() Children {
	c := Children{make([]int32, t.Len()+2), make([]Node, t.Len()-1)}
	for _, e := range t.edges[1:] {
		c.ends[e.parent+2]++
	}
	for i := range t.Len() {
		c.ends[i+2] += c.ends[i+1]
	}
	for i, e := range t.edges[1:] {
		c.nodes[c.ends[e.parent+1]] = Node(i + 1)
		c.ends[e.parent+1]++
	}
	return c
}

// Of returns n's children in the order of their numbers. The caller may reorder them.
func (c Children) Of(n Node) []Node { return slices.Clip(c.nodes[c.ends[n]:c.ends[n+1]]) }
