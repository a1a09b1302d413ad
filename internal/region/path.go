package region

import (
	"slices"
	"sync"
	"sync/atomic"
	"unique"
)

// Limits of the tree of paths. Past either, regions go to their parent's [Other] child.
const (
	MaxPaths     = 10_000
	MaxPathDepth = 128
)

// MaxPathID bounds [Path.ID]: each path may have an Other child besides.
const MaxPathID = 2*MaxPaths + 1

// Other names the path that stands for regions past the limits.
const Other = "(other)"

var other = sync.OnceValue(func() *Region { return New("", Other, nil, Work) })

// A Path is a region inside the regions that enclosed it.
type Path struct {
	Parent *Path // nil for an outermost region
	ID     int   // from 1, and above its parent's
	name   unique.Handle[Name]
	hash   uint32
	depth  int
	folds  bool  // it is an Other path
	next   *Path // in its bucket
}

// Name returns the name of the path's innermost region.
func (p *Path) Name() Name { return p.name.Value() }

// Names returns those of the path's regions, from the outermost. The path may be nil.
func (p *Path) Names() (names []string) {
	for ; p != nil; p = p.Parent {
		names = append(names, p.Name().String())
	}
	slices.Reverse(names)
	return names
}

// A tree gives each path one address. Finding a known one takes no lock.
type tree struct {
	buckets [1 << 13]atomic.Pointer[Path]
	full    atomic.Bool
	adding  sync.Mutex
	count   int
}

func hashPath(parent *Path, r *Region) uint32 {
	if parent == nil {
		return r.hash
	}
	return parent.hash*0x9E3779B1 + r.hash
}

func (t *tree) bucket(hash uint32) *atomic.Pointer[Path] {
	return &t.buckets[hash>>19]
}

func (t *tree) find(parent *Path, r *Region) *Path {
	p := t.bucket(hashPath(parent, r)).Load()
	for p != nil && (p.name != r.name || p.Parent != parent) {
		p = p.next
	}
	return p
}

// child returns the path of r inside parent, adding it if need be.
func (t *tree) child(parent *Path, r *Region) *Path {
	if p := t.find(parent, r); p != nil {
		return p
	}
	if parent != nil && parent.folds {
		return parent
	}
	if t.full.Load() || parent != nil && parent.depth == MaxPathDepth {
		r = other()
		if p := t.find(parent, r); p != nil {
			return p
		}
	}
	t.adding.Lock()
	defer t.adding.Unlock()
	if p := t.find(parent, r); p == nil && t.full.Load() {
		r = other()
	}
	if p := t.find(parent, r); p != nil {
		return p
	}
	t.count++
	t.full.Store(t.count >= MaxPaths)
	p := &Path{Parent: parent, ID: t.count, name: r.name, hash: hashPath(parent, r), depth: 1, folds: r == other()}
	if parent != nil {
		p.depth += parent.depth
	}
	p.next = t.bucket(p.hash).Load()
	t.bucket(p.hash).Store(p)
	return p
}
