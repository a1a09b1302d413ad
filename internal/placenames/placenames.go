// Package placenames names the contexts and locations of a profile for people.
package placenames

import (
	"fmt"
	"regexp"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/termtext"
)

// Names writes a profile's contexts and locations.
type Names struct {
	*profile.Shape
	frames []string
	uses   []int         // how many contexts have each frame
	inRank map[int64]int // how many locations each has
}

// New returns the names in a profile.
func New(s *profile.Shape) *Names {
	p := &Names{Shape: s, uses: make([]int, len(s.Tree.Frames())), inRank: map[int64]int{}}
	for _, l := range s.Locations {
		p.inRank[l.Rank]++
	}
	for _, f := range s.Tree.Frames() {
		p.frames = append(p.frames, f.Name)
	}
	for n := range profile.Node(s.Tree.Len()) {
		p.uses[s.Tree.FrameID(n)]++
	}
	return p
}

// Location names a location in full.
func (p *Names) Location(l int32) string { return p.Locations[l].String() }

// ShortLocation calls a rank's only location by the rank.
func (p *Names) ShortLocation(l int32) string {
	if rank := p.Locations[l].Rank; rank != profile.None && p.inRank[rank] == 1 {
		return fmt.Sprint("rank ", rank)
	}
	return termtext.Shorten(p.Location(l), 60)
}

// Path names a context in full.
func (p *Names) Path(n profile.Node) string { return string(p.Tree.AppendPath(nil, n, p.frames)) }

// Short names a context for people, with its nearest callers if its own name does not tell it from others.
func (p *Names) Short(n profile.Node) string {
	if n == profile.Root {
		return "code outside any region"
	}
	name := p.brief(n)
	for range 3 {
		if p.uses[p.Tree.FrameID(n)] == 1 || p.Tree.Parent(n) == profile.Root {
			break
		}
		n = p.Tree.Parent(n)
		name = p.brief(n) + " > " + name
	}
	return name
}

var importPath = regexp.MustCompile(`^(?:[\w.~-]+/)+([\w%-]+\.[\pL_(])`)

// brief names a Go function by its package, without the rest of the import path.
func (p *Names) brief(n profile.Node) string {
	return Fit(importPath.ReplaceAllString(p.Tree.Frame(n).Name, "$1"))
}

// Fit fits a frame's name to a table for people. Names in C++ can fill a screen.
func Fit(name string) string { return termtext.Shorten(termtext.Printable(name), 100) }
