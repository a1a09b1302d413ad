// Package profiletest makes and compares profiles for tests.
package profiletest

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A Cell names a value without any profile's numbering. Its path has semicolons between names.
type Cell struct {
	Metric, Path string
	Location     profile.Location
}

// Path names a context as a [Cell] does.
func Path(t *profile.Tree, n profile.Node) string {
	var names []string
	for _, step := range t.Path(n) {
		names = append(names, t.Frame(step).Name)
	}
	return strings.Join(names, ";")
}

// Cells returns the own values and the totals of s that are not zero.
func Cells(t rapid.TB, s profile.Source) (self, total map[Cell]float64) {
	t.Helper()
	shape := s.Shape()
	self, total = map[Cell]float64{}, map[Cell]float64{}
	for metric, m := range shape.Metrics {
		err := s.Scan(profile.Selection{Metric: metric}, func(b *profile.Block) error {
			path := Path(shape.Tree, b.Node)
			for i, l := range b.Locations {
				add(self, Cell{m.Name, path, shape.Locations[l]}, b.Self[i])
				add(total, Cell{m.Name, path, shape.Locations[l]}, b.Total[i])
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return self, total
}

func add(cells map[Cell]float64, c Cell, x float64) {
	if cells[c] += x; cells[c] == 0 {
		delete(cells, c)
	}
}

// Rank returns the location of a rank.
func Rank(rank int) profile.Location {
	l := profile.Nowhere
	l.Rank = int64(rank)
	return l
}

// Of returns a profile of "time" in seconds, from each rank's own values by path.
func Of(ranks ...map[string]float64) *profile.Profile {
	b := profile.NewBuilder()
	metric := b.AddMetric(profile.Metric{Name: "time", Unit: "s"})
	for rank, values := range ranks {
		location := b.AddLocation(Rank(rank))
		for path, x := range values {
			node := profile.Root
			for name := range strings.SplitSeq(path, ";") {
				node = b.Tree.Child(node, b.Tree.Intern(profile.Frame{Name: name}))
			}
			b.Add(metric, node, location, x)
		}
	}
	return b.Profile()
}

// Draw returns a small profile with recursion. Its values are whole, so they add up exactly in any order.
func Draw(t *rapid.T) *profile.Profile {
	b := profile.NewBuilder()
	for _, m := range []profile.Metric{{Name: "time", Unit: "s"}, {Name: "visits"}} {
		b.AddMetric(m)
	}
	for _, rank := range rapid.SliceOfN(rapid.IntRange(0, 7), 1, 5).Draw(t, "ranks") {
		b.AddLocation(Rank(rank))
	}
	below := func(n int, label string) int { return rapid.IntRange(0, n-1).Draw(t, label) }
	for range 1 + below(40, "values") {
		frame := b.Tree.Intern(profile.Frame{Name: fmt.Sprint("f", below(5, "function"))})
		node := b.Tree.Child(profile.Node(below(b.Tree.Len(), "parent")), frame)
		b.Add(below(len(b.Metrics), "metric"), node, int32(below(len(b.Locations), "location")), float64(below(100, "value")))
	}
	return b.Profile()
}
