// Package calltree builds a calling-context tree of bounded size from many
// goroutines at once. It knows addresses, not names.
package calltree

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Context is what tells apart the samples of one call path.
type Context struct {
	Labels          registry.Labels
	Region          *region.Path
	Process, Thread int
}

var seed = maphash.MakeSeed()

func (c *Context) hash() uint64 {
	hash := mix(uint64(c.Process), uint64(c.Thread))
	if c.Region != nil {
		hash = mix(hash, uint64(c.Region.ID))
	}
	for _, label := range c.Labels {
		hash = mix(hash, maphash.String(seed, label.Value))
	}
	return hash
}

func (c *Context) equal(other *Context) bool {
	return c.Region == other.Region && c.Process == other.Process && c.Thread == other.Thread && slices.Equal(c.Labels, other.Labels)
}

func mix(hash, word uint64) uint64 { return (bits.RotateLeft64(hash, 23) ^ word) * 0x9E3779B97F4A7C15 }

// A node is a call, or a leaf that holds the sum of one context of its parent.
type node struct {
	sum     rt.PathSum // in a call, of the paths through it that did not fit
	parent  *node
	next    *node // in its bucket
	hash    uint64
	pc      uint64
	context *Context // nil in a call
}

// A Tree holds call paths. Finding a known one takes no lock.
type Tree struct {
	root    node
	buckets []atomic.Pointer[node] // by the hash of the whole path, so that one probe finds a leaf
	shift   int
	room    atomic.Int64
	adding  sync.Mutex
}

// New returns a tree of at most that many nodes.
func New(maxNodes int) *Tree {
	bucketBits := min(max(bits.Len(uint(maxNodes))-3, 1), 20)
	t := &Tree{buckets: make([]atomic.Pointer[node], 1<<bucketBits), shift: 64 - bucketBits}
	t.room.Store(int64(maxNodes))
	return t
}

// Sum returns the sum of a path, given from its innermost call. If the tree has
// no room for the path, that is the overflow of its longest known beginning.
func (t *Tree) Sum(pcs []uint64, context *Context) (sum *rt.PathSum, fits bool) {
	var hash uint64
	for _, pc := range slices.Backward(pcs) {
		hash = mix(hash, pc)
	}
	hash = mix(hash, context.hash())
	if leaf := t.findLeaf(hash, pcs, context); leaf != nil {
		return &leaf.sum, true
	}
	if t.room.Load() > 0 {
		t.adding.Lock()
		defer t.adding.Unlock()
	}
	call := &t.root
	for _, pc := range slices.Backward(pcs) {
		inner := t.child(call, pc)
		if inner == nil {
			return &call.sum, false
		}
		call = inner
	}
	leaf := t.findLeaf(hash, pcs, context)
	if leaf == nil && t.room.Load() > 0 {
		kept := *context
		leaf = t.link(&node{parent: call, hash: hash, context: &kept})
	}
	if leaf == nil {
		return &call.sum, false
	}
	return &leaf.sum, true
}

func (t *Tree) findLeaf(hash uint64, pcs []uint64, context *Context) *node {
	for n := t.buckets[hash>>t.shift].Load(); n != nil; n = n.next {
		if n.hash == hash && n.context != nil && n.context.equal(context) && n.parent.is(pcs) {
			return n
		}
	}
	return nil
}

func (n *node) is(pcs []uint64) bool {
	for _, pc := range pcs {
		if n.parent == nil || n.pc != pc {
			return false
		}
		n = n.parent
	}
	return n.parent == nil
}

// child finds a call or, if there is room, adds it. While there is, the caller holds the lock.
func (t *Tree) child(parent *node, pc uint64) *node {
	hash := mix(parent.hash, pc)
	for n := t.buckets[hash>>t.shift].Load(); n != nil; n = n.next {
		if n.parent == parent && n.pc == pc && n.context == nil {
			return n
		}
	}
	if t.room.Load() == 0 {
		return nil
	}
	return t.link(&node{parent: parent, hash: hash, pc: pc})
}

func (t *Tree) link(n *node) *node {
	bucket := &t.buckets[n.hash>>t.shift]
	n.next = bucket.Load()
	bucket.Store(n)
	t.room.Add(-1)
	return n
}

// A Path is a reading of one sum of a tree.
type Path struct {
	rt.Amount
	Context *Context // nil for the overflow of the paths that begin with this one
	call    *node
}

// AppendPCs appends the path's addresses, from the innermost.
func (p Path) AppendPCs(pcs []uint64) []uint64 {
	for n := p.call; n.parent != nil; n = n.parent {
		pcs = append(pcs, n.pc)
	}
	return pcs
}

// Paths returns those whose sums, with what is held for them elsewhere, are not 0.
func (t *Tree) Paths(held map[*rt.PathSum]rt.Amount) (paths []Path) {
	read := func(n *node) {
		path := Path{n.sum.Load().Plus(held[&n.sum]), n.context, n}
		if n.context != nil {
			path.call = n.parent
		}
		if path.Amount != (rt.Amount{}) {
			paths = append(paths, path)
		}
	}
	read(&t.root)
	for i := range t.buckets {
		for n := t.buckets[i].Load(); n != nil; n = n.next {
			read(n)
		}
	}
	return paths
}
