package main

import (
	"fmt"
	"regexp"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/termtext"
)

// placeNames writes a profile's contexts and locations.
type placeNames struct {
	*profile.Shape
	frames []string
	uses   []int         // how many contexts have each frame
	inRank map[int64]int // how many locations each has
}

func newPlaceNames(s *profile.Shape) *placeNames {
	p := &placeNames{Shape: s, uses: make([]int, len(s.Tree.Frames())), inRank: map[int64]int{}}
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

func (p *placeNames) location(l int32) string { return p.Locations[l].String() }

// shortLocation calls a rank's only location by the rank.
func (p *placeNames) shortLocation(l int32) string {
	if rank := p.Locations[l].Rank; rank != profile.None && p.inRank[rank] == 1 {
		return fmt.Sprint("rank ", rank)
	}
	return termtext.Shorten(p.location(l), 60)
}

func (p *placeNames) path(n profile.Node) string { return string(p.Tree.AppendPath(nil, n, p.frames)) }

// short names a context for people, with its nearest callers if its own name does not tell it from others.
func (p *placeNames) short(n profile.Node) string {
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
func (p *placeNames) brief(n profile.Node) string {
	f := p.Tree.Frame(n)
	f.Name = importPath.ReplaceAllString(f.Name, "$1")
	return shortName(f)
}
