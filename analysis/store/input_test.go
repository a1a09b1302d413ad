package store

import (
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
)

func TestInputsWithEqualSumsAreToldApart(t *testing.T) {
	build := func(nested bool, onRank0 float64) profile.Source {
		b := profile.NewBuilder()
		m, parent := b.AddMetric(profile.Metric{Name: "samples"}), profile.Root
		if f := b.Tree.Child(parent, b.Tree.Intern(profile.Frame{Name: "f"})); nested {
			parent = f
		}
		g := b.Tree.Child(parent, b.Tree.Intern(profile.Frame{Name: "g"}))
		b.Add(m, g, b.AddLocation(profiletest.Rank(0)), onRank0)
		b.Add(m, g, b.AddLocation(profiletest.Rank(1)), 10-onRank0)
		return b.Profile()
	}
	report, err := tryMerge(t.TempDir(), build(false, 3), build(true, 3), build(false, 4), build(false, 3))
	if err != nil || len(report.Skipped) != 1 || report.Skipped[0] != "3" {
		t.Errorf("skipped %v, %v", report.Skipped, err)
	}
}
