package command

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
)

func resultOf(values ...papi.Value) (r Result) {
	for i, v := range values {
		r.Runs = append(r.Runs, Run{Values: []papi.Value{v}, Elapsed: time.Duration(i+1) * time.Second})
	}
	return r
}

func count(n int64) papi.Value { return papi.IntValue(n, papi.Cumulative) }

func TestSummaryHasTheSpreadAndEveryMark(t *testing.T) {
	summary := resultOf(count(14).WithCoverage(0.5), count(6).WithMarks(papi.UserOnly), count(10).WithCoverage(0.75)).Summary()
	s := summary.Events[0]
	if s.Mean.Float() != 10 || s.StdDev != 4 || s.Min != 6 || s.Max != 14 || s.Mean.Marks() != papi.Scaled|papi.UserOnly || s.Mean.Coverage() != 0.5 {
		t.Errorf("got %+v with coverage %v", s, s.Mean.Coverage())
	}
	if summary.Runs != 3 || summary.Elapsed.Mean.Float() != 2 || summary.Elapsed.StdDev != 1 || summary.User.Mean.Err() == nil {
		t.Errorf("got %+v", summary)
	}
}

func TestOneRunIsExactAndHasNoSpread(t *testing.T) {
	const beyondFloat = 1<<53 + 1
	s := resultOf(count(beyondFloat)).Summary().Events[0]
	if n, _ := s.Mean.Int(); n != beyondFloat || !math.IsNaN(s.StdDev) {
		t.Errorf("got %+v", s)
	}
}

func TestAnInvalidRunSpoilsTheMean(t *testing.T) {
	reason := errors.New("no turn")
	s := resultOf(count(1), papi.InvalidValue(reason), count(3)).Summary().Events[0]
	if !errors.Is(s.Mean.Err(), reason) || !math.IsNaN(s.Min) || !math.IsNaN(s.Max) || !math.IsNaN(s.StdDev) {
		t.Errorf("got %+v", s)
	}
}

func TestARunThatWasCutShortCountsOnlyAlone(t *testing.T) {
	for want, result := range map[float64]Result{15: resultOf(count(10), count(20), count(1)), 1: resultOf(count(1))} {
		result.cutShort = true
		if got := result.Summary().Events[0].Mean.Float(); got != want {
			t.Errorf("the mean is %v, want %v", got, want)
		}
	}
}
