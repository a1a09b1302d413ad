package feed

import (
	"testing"

	"github.com/sdekit/sdekit/papi"
)

func TestAnEstimatedCounterDoesNotFall(t *testing.T) {
	total := newTotal("cycles=PAPI_TOT_CYC")
	for _, step := range []struct{ estimate, want float64 }{{10, 10}, {9, 10}, {12, 12}} {
		f := total.family([]papi.Point{{Value: papi.FloatValue(step.estimate, papi.Cumulative).WithCoverage(0.5)}})
		if got := f.Points[0].Value; f.Kind != papi.Cumulative || got.Float() != step.want || got.Marks() != papi.Scaled {
			t.Errorf("an estimate of %v gives the %v value %v, want %v", step.estimate, f.Kind, got, step.want)
		}
	}
}
