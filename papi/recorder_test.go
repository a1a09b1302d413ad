//go:build !sdeoff

package papi_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/sdekit/sdekit/papi"
)

func TestRecorderQuantilesAreWithinOnePercent(t *testing.T) {
	shapes := map[string]func(*rand.Rand) float64{
		"uniform":      func(r *rand.Rand) float64 { return 1000 * r.Float64() },
		"heavy-tailed": func(r *rand.Rand) float64 { return math.Pow(1-r.Float64(), -3) },
		"constant":     func(*rand.Rand) float64 { return 0.37 },
		"negative":     func(r *rand.Rand) float64 { return -r.ExpFloat64() },
		"tiny":         func(r *rand.Rand) float64 { return 1e-30 * r.ExpFloat64() },
		"mixed":        func(r *rand.Rand) float64 { return float64(r.IntN(3)-1) * math.Exp(20*r.NormFloat64()/4) },
		"whole":        func(r *rand.Rand) float64 { return float64(r.IntN(400) - 100) },
	}
	perMille := []int{0, 1, 100, 250, 290, 500, 750, 900, 990, 999, 1000}
	for shape, next := range shapes {
		for seed := range uint64(40) {
			random := rand.New(rand.NewPCG(seed, 1))
			lib, p := newLibrary(t)
			recorder := lib.Recorder("r")
			for range seed % 2 * 100 {
				recorder.Record(1000 * random.NormFloat64()) // before the interval
			}
			var events []string
			for _, m := range perMille {
				events = append(events, p+"r:P"+strconv.FormatFloat(float64(m)/10, 'f', -1, 64))
			}
			set := startSet(t, papi.Process, events...)
			sorted := make([]float64, 1+random.IntN(1<<(1+seed%12)))
			for i := range sorted {
				sorted[i] = next(random)
				recorder.Record(sorted[i])
			}
			slices.Sort(sorted)
			for i, v := range read(t, set) {
				got, want := v.Float(), sorted[min(len(sorted)*perMille[i]/1000, len(sorted)-1)]
				_, whole := v.Int()
				if !(math.Abs(got-want) <= 0.01*math.Abs(want)) || v.Exact() && got != want || shape == "whole" && !whole {
					t.Fatalf("%s, seed %d, %d values: %s = %v, want %v", shape, seed, len(sorted), v.Event(), v, want)
				}
			}
		}
	}
}

func TestRecorderCountsAndExtremesAreExact(t *testing.T) {
	lib, p := newLibrary(t)
	recorder := lib.Recorder("r")
	set := startSet(t, papi.Process, p+"r:CNT", p+"r:SUM", p+"r:MIN", p+"r:MAX", p+"r:MED")
	values := read(t, set)
	wantFloats(t, values, 0, 0, invalid, invalid, invalid)
	wantError(t, values[4].Err(), papi.ErrNoValue)
	for _, x := range []float64{math.NaN(), 1234.5678, 0, math.Inf(1), -0.001, math.Inf(-1), math.Copysign(0, -1)} {
		recorder.Record(x)
	}
	values = read(t, set)
	wantFloats(t, values, 4, 1234.5668, -0.001, 1234.5678, 0)
	if i := slices.IndexFunc(values, func(v papi.Value) bool { return !v.Exact() }); i >= 0 {
		t.Errorf("%s is %v", values[i].Event(), values[i])
	}
}

func TestRecorderMarksQuantilesBeyondItsRange(t *testing.T) {
	lib, p := newLibrary(t)
	recorder := lib.Recorder("r")
	set := startSet(t, papi.Process, p+"r:Q1", p+"r:MED", p+"r:P70", p+"r:MIN", p+"r:MAX")
	for _, x := range []float64{5e-324, 1e-200, 1.5, 1e200, 1e300} {
		recorder.Record(x)
	}
	values := read(t, set)
	for i, want := range []papi.Mark{papi.OutOfRange, papi.Approximate, papi.OutOfRange, 0, 0} {
		if values[i].Marks() != want {
			t.Errorf("%s = %v, want the marks %q", values[i].Event(), values[i], want)
		}
	}
	wantFloats(t, values[3:], 5e-324, 1e300)
}
