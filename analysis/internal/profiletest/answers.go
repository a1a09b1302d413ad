package profiletest

import (
	"math"
	"testing"

	"github.com/sdekit/sdekit/analysis/profile"
)

// Near checks a value against one that was printed with some significant digits.
func Near(t testing.TB, what string, got, want float64, digits int) {
	t.Helper()
	if !(math.Abs(got-want) <= 5*math.Pow10(-digits)*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// ByName returns a metric's own values and totals by the names of frames. The empty name has the whole.
func ByName(t testing.TB, s profile.Source, metric string) (self, total map[string]float64) {
	t.Helper()
	m, err := s.Shape().Measure(metric)
	if err != nil {
		t.Fatal(err)
	}
	v, err := profile.Flat(s, m, nil)
	if err != nil {
		t.Fatal(err)
	}
	self, total = map[string]float64{"": v.Self[0]}, map[string]float64{"": v.Total[0]}
	for n := 1; n < v.Tree.Len(); n++ {
		name := v.Tree.Frame(profile.Node(n)).Name
		self[name] += v.Self[n]
		total[name] += v.Total[n]
	}
	return self, total
}

// HotPath returns the hot path of the default metric, named as in a Cell.
func HotPath(t testing.TB, s profile.Source) string {
	t.Helper()
	m, err := s.Shape().Measure("")
	if err != nil {
		t.Fatal(err)
	}
	v, err := profile.TopDown(s, m, nil)
	if err != nil {
		t.Fatal(err)
	}
	path := v.HotPath(0.5)
	return Path(v.Tree, path[len(path)-1])
}
