//go:build !sdeoff

package remote_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestMonitorFollowsEachSeries(t *testing.T) {
	lib := sde.NewLibrary("monitored")
	defer lib.Close()
	requests := lib.CounterVec("requests", []string{"code"})
	depth, wait := lib.Gauge("depth"), lib.Recorder("wait")

	var monitor remote.Monitor
	clock := time.Now()
	afterTwoSeconds := func() map[string]remote.Trend {
		metrics, err := papi.Snapshot(t.Context(), "sde:::monitored::*")
		if err != nil {
			t.Fatal(err)
		}
		clock = clock.Add(2 * time.Second)
		trends := map[string]remote.Trend{}
		for _, trend := range monitor.Update(metrics, clock) {
			trends[trend.Name[len("sde:::monitored::"):]] = trend
		}
		return trends
	}

	requests.With("200").Add(1000)
	depth.Set(5)
	wait.Record(1e6)
	if first := afterTwoSeconds()["requests{code=200}"]; !math.IsNaN(first.Rate) || len(first.History) != 0 {
		t.Errorf("one snapshot gives a rate: %+v", first)
	}

	requests.With("200").Add(30)
	depth.Set(2)
	for i := range 100 {
		wait.Record(float64(i + 1))
	}
	trends := afterTwoSeconds()
	if got := trends["requests{code=200}"]; got.Rate != 15 || got.Value.Float() != 1030 {
		t.Errorf("requests: %+v", got)
	}
	if got := trends["depth"]; !slices.Equal(got.History, []float64{5, 2}) || !math.IsNaN(got.Rate) {
		t.Errorf("depth: %+v", got)
	}
	if got := trends["wait"]; got.Rate != 50 || got.Median != 51 || got.P99 != 100 {
		t.Errorf("the interval's quantiles are not 51 and 100: %+v", got)
	}

	wait.Record(2.5)
	wait.Record(2.5) // the sum is whole again
	if got := afterTwoSeconds()["wait"]; !(math.Abs(got.Median-2.5) < 0.025) {
		t.Errorf("the median of 2.5 is %g", got.Median)
	}

	for range 100 {
		trends = afterTwoSeconds()
	}
	if got := trends["wait"]; got.Rate != 0 || !math.IsNaN(got.Median) || len(got.History) != 60 {
		t.Errorf("an idle recorder: %+v", got)
	}
}
