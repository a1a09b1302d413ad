package command

import (
	"cmp"
	"math"
	"slices"

	"github.com/sdekit/sdekit/papi"
)

// A Summary describes the runs of a [Result].
type Summary struct {
	// Runs leaves out one that a signal cut short, unless there is no other.
	Runs   int
	Events []Stat // in the order named

	// User and System are the CPU time of the command and of the descendants that
	// were waited for. They are invalid for a watch.
	Elapsed, User, System Stat
}

// A Stat describes one quantity over some runs.
type Stat struct {
	Name string // without the ? of an optional event
	Unit string // as in [papi.Event]; empty for a derived event

	// Mean has the marks of every run and their least coverage. It is invalid if
	// the value of any run is, and then the rest are NaN.
	Mean     papi.Value
	Min, Max float64
	StdDev   float64 // of the sample; NaN for one run
}

// Summary returns each quantity's mean and spread.
func (r Result) Summary() Summary {
	runs := r.Runs
	if r.cutShort && len(runs) > 1 {
		runs = runs[:len(runs)-1]
	}
	if len(runs) == 0 {
		return Summary{}
	}
	stat := func(name, unit string, pick func(Run) papi.Value) Stat {
		values := make([]papi.Value, len(runs))
		for i, run := range runs {
			values[i] = pick(run)
		}
		return newStat(name, unit, values)
	}
	summary := Summary{Runs: len(runs)}
	for i, v := range runs[0].Values {
		name, unit := Describe(v)
		if i < len(runs[0].Units) {
			unit = runs[0].Units[i]
		}
		summary.Events = append(summary.Events, stat(name, unit, func(run Run) papi.Value { return run.Values[i] }))
	}
	summary.Elapsed = stat("elapsed", "s", func(run Run) papi.Value { return papi.FloatValue(run.Elapsed.Seconds(), papi.Cumulative) })
	if runs[0].State != nil {
		summary.User = stat("user", "s", func(run Run) papi.Value { return papi.FloatValue(run.State.UserTime().Seconds(), papi.Cumulative) })
		summary.System = stat("system", "s", func(run Run) papi.Value { return papi.FloatValue(run.State.SystemTime().Seconds(), papi.Cumulative) })
	}
	return summary
}

func newStat(name, unit string, values []papi.Value) Stat {
	s := Stat{Name: name, Unit: unit, Min: math.NaN(), Max: math.NaN(), StdDev: math.NaN()}
	if i := slices.IndexFunc(values, func(v papi.Value) bool { return v.Err() != nil }); i >= 0 {
		s.Mean = values[i]
		return s
	}
	byValue := func(a, b papi.Value) int { return cmp.Compare(a.Float(), b.Float()) }
	s.Min, s.Max = slices.MinFunc(values, byValue).Float(), slices.MaxFunc(values, byValue).Float()
	if len(values) == 1 {
		s.Mean = values[0] // whole, though a float64 may not hold it
		return s
	}

	var marks papi.Mark
	n, sum, squares, coverage := float64(len(values)), 0.0, 0.0, 1.0
	for _, v := range values {
		sum, marks, coverage = sum+v.Float(), marks|v.Marks(), min(coverage, v.Coverage())
	}
	mean := sum / n
	for _, v := range values {
		squares += (v.Float() - mean) * (v.Float() - mean)
	}
	s.Mean = papi.FloatValue(mean, values[0].Kind()).WithMarks(marks).WithCoverage(coverage)
	s.StdDev = math.Sqrt(squares / (n - 1))
	return s
}
