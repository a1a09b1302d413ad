package gotrace

import (
	"slices"
	"strings"

	xtrace "golang.org/x/exp/trace"

	"github.com/sdekit/sdekit/analysis/trace"
)

// A path is a nest of regions. The zero path has none.
type path int32

type link struct {
	parent path
	region int32
}

type regionKey struct {
	library, name string
	role          trace.Role
}

// paths numbers the regions of a run, and their nests.
type paths struct {
	defs     *trace.Definitions
	regions  map[regionKey]int32
	links    []link
	depths   []int32
	children map[link]path
}

func newPaths(defs *trace.Definitions) *paths {
	return &paths{defs, map[regionKey]int32{}, make([]link, 1), make([]int32, 1), map[link]path{}}
}

func (p *paths) region(library, name string, role trace.Role) int32 {
	key := regionKey{library, name, role}
	region, known := p.regions[key]
	if !known {
		region = int32(len(p.defs.Regions))
		p.regions[key] = region
		p.defs.Regions = append(p.defs.Regions, trace.Region{Library: library, Name: name, Role: role})
	}
	return region
}

// state returns a region that stands for something that the runtime does to a goroutine.
func (p *paths) state(name string, role trace.Role) int32 { return p.region("go", name, role) }

func (p *paths) child(parent path, region int32) path {
	l := link{parent, region}
	child, known := p.children[l]
	if !known {
		child = path(len(p.links))
		p.children[l], p.links, p.depths = child, append(p.links, l), append(p.depths, p.depths[parent]+1)
	}
	return child
}

// common returns the longest path with which both begin.
func (p *paths) common(a, b path) path {
	for a != b {
		if p.depths[a] < p.depths[b] {
			a, b = b, a
		}
		a = p.links[a].parent
	}
	return a
}

// extend adds to onto the regions that lead from a path to its descendant.
func (p *paths) extend(onto, from, to path) path {
	if onto == from {
		return to
	}
	if from == to {
		return onto
	}
	return p.child(p.extend(onto, from, p.links[to].parent), p.links[to].region)
}

// A scope is an open region of runtime/trace, with the functions in which it began.
type scope struct {
	region int32
	within path
}

// weave puts each scope among the functions, below the one that began it.
func (p *paths) weave(functions path, scopes []scope) path {
	var woven, done path
	for _, s := range scopes {
		if shared := p.common(functions, s.within); p.depths[shared] > p.depths[done] {
			woven, done = p.extend(woven, done, shared), shared
		}
		woven = p.child(woven, s.region)
	}
	return p.extend(woven, done, functions)
}

// A stack is a call stack, cut short in the ways that its uses need.
type stack struct {
	sampled path   // without the primitives at its end
	caller  path   // up to the function that asked for an operation: no plumbing
	entry   path   // up to the outermost function that is no plumbing
	lock    string // the method of package sync that caller called, if any
	system  bool   // its goroutine is the runtime's own
}

// stack returns nil if s has no frames.
func (p *paths) stack(s xtrace.Stack) *stack {
	var functions []string
	for frame := range s.Frames() {
		if f := frame.Func; f != "" && !hasPrefix(f, scaffolding) {
			functions = append(functions, f)
		}
	}
	if len(functions) == 0 {
		return nil
	}
	slices.Reverse(functions)
	st := &stack{system: hasPrefix(functions[0], systemEntries)}
	var at, outermost path
	for i, f := range functions {
		if at = p.child(at, p.region("", f, trace.Work)); i == 0 {
			outermost, st.caller = at, at
		}
		if !hasPrefix(f, primitives) {
			st.sampled = at
		}
		if !hasPrefix(f, primitives) && !hasPrefix(f, plumbing) {
			if st.caller, st.lock = at, ""; st.entry == 0 {
				st.entry = at
			}
		} else if st.lock == "" && i > 0 && strings.HasPrefix(f, "sync.") {
			st.lock = f
		}
	}
	if st.entry == 0 {
		st.entry = outermost
	}
	return st
}

var (
	// Scaffolding calls the program's own code, and only some kinds of stack show it.
	scaffolding = []string{"runtime.goexit", "runtime.main", "runtime.doInit", "runtime.cgocallback", "runtime/trace.WithRegion"}

	systemEntries = []string{"runtime.", "runtime/trace.", "runtime/pprof.", "os/signal.", "unique."}

	// Time in primitives is their caller's.
	primitives = []string{"runtime.", "runtime/", "internal/", "sync/atomic.", "time."}

	// Plumbing is where goroutines block and make system calls. It ends most
	// stacks in a trace, but is not where the time before them went.
	plumbing = []string{"sync.", "syscall.", "context.", "os.", "net.", "io.", "bufio.", "fmt.", "log.", "iter.", "testing.", "golang.org/x/sys/"}
)

func hasPrefix(function string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(function, p) })
}
