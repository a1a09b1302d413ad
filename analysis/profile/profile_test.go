package profile_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
)

func TestTotalsByLocation(t *testing.T) {
	_, total := profiletest.Cells(t, profiletest.Of(map[string]float64{"a": 1, "a;b": 2, "a;c;b": 4}, map[string]float64{"a;b": 8}))
	want := map[profiletest.Cell]float64{}
	for rank, totals := range []map[string]float64{{"": 7, "a": 7, "a;b": 2, "a;c": 4, "a;c;b": 4}, {"": 8, "a": 8, "a;b": 8}} {
		for path, x := range totals {
			want[profiletest.Cell{Metric: "time", Path: path, Location: profiletest.Rank(rank)}] = x
		}
	}
	if !maps.Equal(total, want) {
		t.Errorf("got %v\nwant %v", total, want)
	}
}

func TestScanAgreesWithSum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := profiletest.Draw(t)
		tree := p.Shape().Tree
		locations := []int32{int32(rapid.IntRange(0, len(p.Shape().Locations)-1).Draw(t, "location"))}
		self, total := make([]float64, tree.Len()), make([]float64, tree.Len())
		err := p.Scan(profile.Selection{Locations: locations}, func(b *profile.Block) error {
			self[b.Node], total[b.Node] = b.Self[0], b.Total[0]
			return nil
		})
		sums, _ := p.Sum(0, locations)
		if err != nil || !slices.Equal(self, sums) || !slices.Equal(total, tree.Totals(sums)) {
			t.Errorf("scanned %v and %v, %v; summed %v", self, total, err, sums)
		}
	})
}

func TestGraftAndChildrenKeepPaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, other := profiletest.Draw(t).Shape().Tree, profiletest.Draw(t).Shape().Tree
		for from, to := range tree.Graft(other) {
			if got, want := profiletest.Path(tree, to), profiletest.Path(other, profile.Node(from)); got != want {
				t.Errorf("%s became %s", want, got)
			}
		}
		paths, children := map[string]bool{}, tree.Children()
		for n := range profile.Node(tree.Len()) {
			for _, child := range children.Of(n) {
				paths[profiletest.Path(tree, child)] = tree.Parent(child) == n
			}
		}
		if len(paths) != tree.Len()-1 || slices.Contains(slices.Collect(maps.Values(paths)), false) {
			t.Errorf("%d nodes have the paths %v", tree.Len(), paths)
		}
	})
}

func TestMetricNames(t *testing.T) {
	shape := profile.Shape{Metrics: []profile.Metric{{Name: "visits"}, {Name: "CPUTIME", Unit: "s"}}, Default: 1}
	for name, want := range map[string]int{"": 1, "Time": 1, "cputime": 1, "Visits": 0} {
		if got, err := shape.Metric(" " + name); got != want || err != nil {
			t.Errorf("%q is %d, %v", name, got, err)
		}
	}
	if _, err := shape.Metric("cycles"); err == nil || !strings.Contains(err.Error(), `"visits", "CPUTIME"`) {
		t.Errorf("an unknown metric gives %v", err)
	}
}
