package profile_test

import (
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
)

func TestImbalanceCountsIdleRanksButNotStreams(t *testing.T) {
	b := profile.NewBuilder()
	cpu, gpu := b.AddMetric(profile.Metric{Name: "time", Unit: "s"}), b.AddMetric(profile.Metric{Name: "GPUOP", Unit: "s"})
	f := b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "f"}))
	for rank, seconds := range []float64{3, 3, 0} {
		stream := profiletest.Rank(rank)
		stream.Stream = 7
		b.Add(gpu, f, b.AddLocation(stream), 1)
		b.Add(cpu, f, b.AddLocation(profiletest.Rank(rank)), seconds)
	}
	p := b.Profile()
	if got := orPanic(profile.Imbalance(p, timeOf(p), profile.ImbalanceOptions{})); got.Locations != 3 || got.Rows[0].Imbalance != 1.5 {
		t.Errorf("got %+v", got)
	}
	if values, spread, err := profile.ByLocation(p, cpu, []profile.Node{f}, false); err != nil || len(values) != 6 || values[3] != 3 || spread.Imbalance != 1.5 {
		t.Errorf("got %v, %+v, %v", values, spread, err)
	}
}
