package query

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/glob"
)

// A step is a test of one context.
type step func(frame *profile.Frame, isRoot bool) bool

// Contexts returns the nodes, in rising order, that an expression such as "function(main).function(MPI_*)"
// selects. They are nil for an empty expression or "*". To select none is an error.
func Contexts(expr string, tree *profile.Tree) ([]profile.Node, error) {
	alternatives, err := compile(expr, parseStep)
	if err != nil {
		return nil, syntaxError("contexts", expr, err)
	} else if alternatives == nil {
		return nil, nil
	}
	var selected []profile.Node
	for _, steps := range alternatives {
		selected = append(selected, follow(steps, tree)...)
	}
	if selected == nil {
		return nil, fmt.Errorf("no context matches %q", expr)
	}
	slices.Sort(selected)
	return slices.Compact(selected), nil
}

// follow finds the nodes that fit the last step, and whose ancestors fit the others in order.
func follow(steps []step, tree *profile.Tree) (found []profile.Node) {
	passed := make([]int32, tree.Len()) // how many steps but the last the path to each node has fitted
	for n := range profile.Node(tree.Len()) {
		next := passed[tree.Parent(n)]
		passed[n] = next
		switch {
		case !steps[next](tree.Frame(n), n == profile.Root):
		case int(next) == len(steps)-1:
			found = append(found, n)
		default:
			passed[n]++
		}
	}
	return found
}

func parseStep(t term) (step, error) {
	if t.word == "application" && t.bare {
		return func(_ *profile.Frame, isRoot bool) bool { return isRoot }, nil
	}
	kind := profile.Function
	for kind.String() != t.word {
		if kind++; kind > profile.Entry {
			return nil, fmt.Errorf("there is no step %q; there are function, loop, line, instruction, entry, and application with no argument", t.word)
		}
	}
	if t.bare {
		t.argument = "*"
	} else if t.argument == "" {
		return nil, fmt.Errorf("%s() needs a pattern", t.word)
	}
	pattern := unquote(t.argument)
	fits := func(f *profile.Frame) bool { return glob.Match(pattern, f.Name) }
	switch kind {
	case profile.Loop, profile.Line:
		fits = place(pattern)
	case profile.Instruction:
		fits = func(f *profile.Frame) bool { return glob.Match(pattern, f.Name) || fitsFile(pattern, f.Module) }
	}
	return func(f *profile.Frame, isRoot bool) bool { return f.Kind == kind && !isRoot && fits(f) }, nil
}

// place parses "FILE:LINE", or "FILE" for any of its lines.
func place(pattern string) func(*profile.Frame) bool {
	if colon := strings.LastIndexByte(pattern, ':'); colon >= 0 {
		if lines, err := parseSpan(pattern[colon+1:]); err == nil {
			file := strings.TrimSpace(pattern[:colon])
			return func(f *profile.Frame) bool { return lines.has(int64(f.Line)) && fitsFile(file, f.File) }
		}
	}
	return func(f *profile.Frame) bool { return fitsFile(pattern, f.File) }
}

func fitsFile(pattern, file string) bool {
	return glob.Match(pattern, file) || glob.Match(pattern, path.Base(file))
}
