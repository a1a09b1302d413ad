package flame

import (
	"testing"

	"github.com/sdekit/sdekit/analysis/profile"
)

// comb is a chain of 2,000 calls, the first of which has a child of each weight from 1 to 1,000.
func comb() *graph {
	tree, self := profile.NewTree(), []float64{0}
	for n := range profile.Node(2000) {
		tree.Child(n, tree.Intern(profile.Frame{Name: "deep"}))
		self = append(self, 1)
	}
	for weight := 1; weight <= 1000; weight++ {
		tree.Child(1, tree.Intern(profile.Frame{Name: "Leaf" + string(rune(0x4e00+weight))}))
		self = append(self, float64(weight))
	}
	return newGraph(&profile.View{Tree: tree, Self: self, Total: tree.Totals(self)}, nil)
}

func TestAPictureKeepsTheWidestWithinItsLimits(t *testing.T) {
	g := comb()
	if p, _ := g.draw(profile.Root, 0, 10_000); len(p.Boxes) != 1+maxDepth+1000 || !p.cut {
		t.Errorf("%d boxes, cut %v; want %d rows and every leaf", len(p.Boxes), p.cut, maxDepth)
	}
	p, share := g.draw(profile.Root, 0, 1200)
	leaves := 0
	for _, total := range g.Total[2001:] {
		if total >= share*g.Total[profile.Root] {
			leaves++
		}
	}
	if len(p.Boxes) > 1200 || leaves == 0 || len(p.Boxes) != 1+maxDepth+leaves || !p.Boxes[1].More {
		t.Errorf("%d boxes at a share of %v, which %d leaves have", len(p.Boxes), share, leaves)
	}
	if p, _ := g.draw(1900, visibleShare, 1200); len(p.Boxes) != 2001 || p.Boxes[1900].Node != p.Zoom {
		t.Errorf("a zoom has %d boxes; want the whole chain", len(p.Boxes))
	}
}

func TestASearchCountsWhatIsNotDrawn(t *testing.T) {
	if m := comb().search("lEAF"); m.Frames != 1000 || m.Total != 500_500 || m.Share != 500_500.0/502_500 {
		t.Errorf("got %+v", m)
	}
}
