package store

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sdekit/sdekit/analysis/profile"
)

// writeContexts writes the tree from the top down, with what SQL could find only by recursion.
func (w *partWriter) writeContexts() error {
	t, err := createTable[contextRow](w.dir, contextsFile)
	if err != nil {
		return err
	}
	type step struct {
		node     profile.Node
		function profile.FrameID
		leaving  bool
	}
	tree, children := w.tree, w.tree.Children()
	active := make([]int32, len(tree.Frames()))
	var rows []contextRow
	for stack := []step{{}}; len(stack) > 0 && err == nil; {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		id, f := tree.FrameID(s.node), tree.Frame(s.node)
		if s.leaving {
			active[id]--
		} else {
			begins := f.Kind == profile.Function || f.Kind == profile.Entry
			if begins {
				s.function = id
			}
			row := contextRow{w.ids[s.node], nil, f.Kind.String(), validText(f.Name), validText(f.File), validText(f.Module), f.Line,
				validText(tree.Frames()[s.function].Name), begins && active[id] == 0}
			if s.node != profile.Root {
				row.Parent = &w.ids[tree.Parent(s.node)]
			}
			active[id]++
			rows, stack = append(rows, row), append(stack, step{node: s.node, leaving: true})
			for _, child := range children.Of(s.node) {
				stack = append(stack, step{node: child, function: s.function})
			}
		}
		if len(rows) == maxPageRows || len(stack) == 0 {
			err, rows = t.add(rows...), rows[:0]
		}
	}
	return cmp.Or(err, t.finish(&w.manifest))
}

// validText writes bytes that are not UTF-8 as \xNN, since SQL engines refuse a table that has any.
func validText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var valid strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, `\x%02x`, s[0])
		} else {
			valid.WriteString(s[:size])
		}
		s = s[size:]
	}
	return valid.String()
}
