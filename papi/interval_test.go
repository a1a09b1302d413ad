//go:build !sdeoff

package papi_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestQuantilesBetweenSnapshots(t *testing.T) {
	value := rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(1e-9, 1e9), rapid.Float64Range(-1e9, -1e-9))
	lib := sde.NewLibrary("interval")
	defer lib.Close()
	recorder := lib.Recorder("values")
	pointAfter := func(t *rapid.T, values []float64) papi.Point {
		for _, x := range values {
			recorder.Record(x)
		}
		metrics, err := papi.Snapshot(t.Context(), "sde:::interval::values")
		if err != nil {
			t.Fatal(err)
		}
		return metrics[0].Points[0]
	}
	rapid.Check(t, func(t *rapid.T) {
		earlier := pointAfter(t, rapid.SliceOf(value).Draw(t, "before"))
		values := rapid.SliceOfN(value, 1, 200).Draw(t, "values")
		later := pointAfter(t, values)
		gain, ok := later.Since(earlier)
		if n, _ := gain.Value.Int(); !ok || n != int64(len(values)) {
			t.Fatalf("gained %v, %v; want %d", gain.Value, ok, len(values))
		}
		if _, ok := earlier.Since(later); ok {
			t.Error("a series that fell has a gain")
		}
		slices.Sort(values)
		for _, quarters := range []int{0, 1, 2, 3, 4} {
			want := values[min(quarters*len(values)/4, len(values)-1)]
			if got := gain.Histogram.Quantile(float64(quarters) / 4); !(math.Abs(got-want) <= 0.01*math.Abs(want)) {
				t.Errorf("quartile %d is %g, want %g", quarters, got, want)
			}
		}
	})
}
