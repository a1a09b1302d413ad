package scaling_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/scaling"
)

// run has the same times on each of its ranks.
func run(t rapid.TB, procs int, size float64, times map[string]float64) scaling.Run {
	p := profiletest.Of(slices.Repeat([]map[string]float64{times}, procs)...)
	measure, _ := p.Shape().Measure("")
	v, err := profile.Flat(p, measure, nil)
	if err != nil {
		t.Fatal(err)
	}
	return scaling.Run{View: v, Procs: procs, Size: size}
}

func compare(t rapid.TB, mode scaling.Mode, runs ...scaling.Run) *scaling.Study {
	s, err := scaling.Compare(mode, runs...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1, math.Abs(b)) }

func wantPoint(t *testing.T, got, want scaling.Point) {
	t.Helper()
	if !near(got.Time, want.Time) || !near(got.Speedup, want.Speedup) || !near(got.Efficiency, want.Efficiency) || !near(got.Overhead, want.Overhead) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestStrongScalingIsAgainstTheSmallestRun(t *testing.T) {
	s := compare(t, scaling.Strong,
		run(t, 8, 0, map[string]float64{"read": 2, "solve": 2, "wait": 0.5}),
		run(t, 2, 0, map[string]float64{"read": 2, "solve": 8}),
		run(t, 8, 0, map[string]float64{"read": 2, "solve": 2, "wait": 1.5}))
	worst := s.Worst()
	var names []string
	for _, n := range worst {
		names = append(names, s.Tree.Frame(n).Name)
	}
	if !slices.Equal(names, []string{"application", "read", "wait", "solve"}) {
		t.Fatalf("by overhead: %v", names)
	}
	for i, want := range []scaling.Point{{5, 2, 0.5, 20}, {2, 1, 0.25, 12}, {1, 0, 0, 8}, {2, 4, 1, 0}} {
		wantPoint(t, s.At(worst[i], 1), want)
	}
	if read, wait, solve := s.SerialFraction(worst[1], 0), s.SerialFraction(worst[2], 0), s.SerialFraction(worst[3], 1); !near(read, 1) || !math.IsNaN(wait) || !near(solve, 0) {
		t.Errorf("serial fractions: %g, %g, %g", read, wait, solve)
	}
}

func TestWeakScaling(t *testing.T) {
	s := compare(t, scaling.Weak, run(t, 2, 0, map[string]float64{"a": 8}), run(t, 8, 0, map[string]float64{"a": 10}))
	wantPoint(t, s.At(profile.Root, 1), scaling.Point{10, 3.2, 0.8, 16})
}

func TestIdleTimeCountsInTheRoot(t *testing.T) {
	one, four := run(t, 1, 0, map[string]float64{"a": 8}), run(t, 4, 0, map[string]float64{"a": 2})
	one.Elapsed, four.Elapsed = 8, 5
	wantPoint(t, compare(t, scaling.Strong, one, four).At(profile.Root, 1), scaling.Point{5, 1.6, 0.4, 12})
}

func TestAmdahlsFractionIsRecovered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		serial, time := rapid.Float64Range(0, 1).Draw(t, "serial"), rapid.Float64Range(1e-6, 1e6).Draw(t, "time")
		var runs []scaling.Run
		for _, procs := range rapid.SliceOfNDistinct(rapid.IntRange(1, 64), 2, 6, rapid.ID).Draw(t, "procs") {
			runs = append(runs, run(t, procs, 0, map[string]float64{"a": time * (serial + (1-serial)/float64(procs))}))
		}
		if got := compare(t, scaling.Strong, runs...).SerialFraction(profile.Root, 0); !(math.Abs(got-serial) < 1e-6) {
			t.Errorf("fitted %g", got)
		}
	})
}

func TestIsoefficiency(t *testing.T) {
	efficiencies := map[int][]float64{1: {1, 1, 1}, 2: {0.9, 0.9, 1}, 4: {0.85, 0.7, 0.9}, 8: {0.3, 0.5, 0.7}}
	var runs []scaling.Run
	for procs, bySize := range efficiencies {
		for i, size := range []float64{10, 100, 10000} {
			runs = append(runs, run(t, procs, size, map[string]float64{"a": size / float64(procs) / bySize[i]}))
		}
	}
	got, err := compare(t, scaling.Strong, runs...).Isoefficiency(0.8)
	want := []scaling.Need{{2, 10, scaling.AtMost}, {4, 1000, scaling.About}, {8, 10000, scaling.Above}}
	if err != nil || !slices.EqualFunc(got, want, func(a, b scaling.Need) bool { return a.Procs == b.Procs && a.Bound == b.Bound && near(a.Size, b.Size) }) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRunsThatDoNotCompare(t *testing.T) {
	of := func(procs int, size float64) scaling.Run { return run(t, procs, size, map[string]float64{"a": 1}) }
	for want, runs := range map[string][]scaling.Run{
		"two runs":       {of(1, 0)},
		"same number":    {of(2, 0), of(2, 0)},
		"weak scaling":   {of(1, 10), of(2, 20)},
		"above 0":        {of(1, 10), of(2, 0)},
		"several sizes":  {of(1, 0), of(2, 0)},
		"do not compare": {of(1, 10), of(2, 10), of(2, 20), of(4, 20)},
	} {
		s, err := scaling.Compare(scaling.Strong, runs...)
		if err == nil {
			_, err = s.Isoefficiency(0.8)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
