package profile

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestCallsAgreeWithCallers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := NewBuilder()
		metric := b.AddMetric(Metric{Name: "samples"})
		for _, stack := range rapid.SliceOfN(rapid.StringMatching(`[a-c]{1,6}`), 1, 12).Draw(t, "stacks") {
			n := Root
			for _, name := range stack {
				n = b.Tree.Child(n, b.Tree.Intern(Frame{Name: string(name)}))
			}
			b.Add(metric, n, b.AddLocation(Location{Rank: rapid.Int64Range(0, 2).Draw(t, "rank")}), float64(rapid.IntRange(1, 9).Draw(t, "value")))
		}
		p := b.Profile()
		tree, m := p.Shape().Tree, p.Shape().MeasureOf(metric)
		topDown, _ := TopDown(p, m, nil)
		want, _ := Callers(p, m, nil, nil, 0)
		calls := tree.Calls()
		for n := Node(1); int(n) < want.Tree.Len(); n++ {
			var chain []FrameID
			for _, step := range want.Tree.Path(n) {
				chain = append(chain, FrameID(slices.Index(tree.Frames(), *want.Tree.Frame(step))))
			}
			last := len(chain) - 1
			if self, total := calls.Callers(topDown, chain[:last]); self[chain[last]] != want.Self[n] || total[chain[last]] != want.Total[n] {
				t.Fatalf("%v has %v and %v, want %v and %v", chain, self[chain[last]], total[chain[last]], want.Self[n], want.Total[n])
			}
			for inclusive, sum := range map[bool]float64{false: want.Self[n], true: want.Total[n]} {
				_, spread, _ := ByLocation(p, metric, calls.Contexts(chain, inclusive), inclusive)
				if (spread == nil) != (sum == 0) || spread != nil && spread.Sum != sum {
					t.Fatalf("%v is spread as %v, want a sum of %v", chain, spread, sum)
				}
			}
		}
	})
}
