//go:build !sdeoff

package papi_test

import (
	"strings"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestDerivedEvents(t *testing.T) {
	lib, p := newLibrary(t)
	a, b := lib.Counter("a"), lib.Counter("b")
	lib.Gauge("g").Set(0.5)
	expand := strings.NewReplacer("A", p+"a", "B", p+"b", "G", p+"g").Replace
	for formula, want := range map[string][2]float64{ // over one interval, and accumulated over two
		"A + B": {8, 16}, "B - A": {-4, -8}, "A - B - B": {2, 4}, "A / B": {3, 3}, "A * B": {12, 12},
		"A + B * 10": {26, 52}, "(A + B) * 10": {80, 160}, "A / 2 / 3": {1, 2}, "-1.5 * A": {-9, -18},
		"12 / A": {2, 2}, "A + 1": {7, 7}, "A - G": {5.5, 5.5}, "2 * G": {1, 1}, "A * (1 + 1)": {12, 24}, "((A))": {6, 12},
	} {
		set := startSet(t, papi.Process, "x="+expand(formula))
		var totals []papi.Value
		for _, want := range want {
			a.Add(6)
			b.Add(2)
			if totals, _ = set.Accum(totals); totals[0].Float() != want || totals[0].Event() != "x" {
				t.Errorf("%s: got %s=%v, want %v", formula, totals[0].Event(), totals[0], want)
			}
		}
	}
	for formula, words := range map[string]string{
		"A+B": "spaces", "A +B": "space", "A +": "operand", "(A + B": "missing", "A + B)": "unexpected", "1 + 2": "no event",
		strings.Repeat("(", 2000) + "A": "more than 1000",
	} {
		wantRefusal(t, papi.Process, "x="+expand(formula), papi.ErrBadName, words)
	}
}

func TestDerivedEventsKeepPrecisionMarksAndErrors(t *testing.T) {
	lib, p := newLibrary(t)
	big, one, wait := lib.Counter("big"), lib.Counter("one"), lib.Recorder("wait")
	lib.Counter("zero")
	set := startSet(t, papi.Process, p+"big + "+p+"one", "1000 * "+p+"wait:MED", p+"one / "+p+"zero", p+"one + "+p+"late?")
	big.Add(1 << 60)
	one.Inc()
	for _, x := range []float64{0.1, 0.2, 0.3} {
		wait.Record(x)
	}
	values := read(t, set)
	wantInts(t, values[:1], 1<<60+1)
	if wantWithin(t, values[1:], 2, 200); values[1].Marks() != papi.Approximate {
		t.Errorf("got %v", values[1])
	}
	wantError(t, values[2].Err(), papi.ErrNoValue, "division by zero")
	wantError(t, values[3].Err(), papi.ErrNoValue, "not declared")
}

func TestOptionalEvents(t *testing.T) {
	lib, p := newLibrary(t)
	wantRefusal(t, papi.Process, p+"late", papi.ErrUnknownEvent, "")
	set := startSet(t, papi.Process, p+"late?", p+"size:MAX?", p+"level:MAX?", "go:::/no/such:thing?", "nosuch:::event?")
	totals, err := set.Accum(nil)
	must(t, err)
	for _, v := range totals {
		if v.Err() == nil {
			t.Errorf("%s is %v", v.Event(), v)
		}
	}
	lib.Counter("late").Add(4)
	lib.Recorder("size").Record(9)
	sde.Var(lib, "level", new(int), sde.Instant)
	totals, err = set.Accum(totals)
	if must(t, err); !totals[0].Exact() {
		t.Errorf("got %v", totals[0])
	}
	wantInts(t, totals[:2], 4, 9)
	wantFailure(t, totals[2].Err(), "no statistics")
	wantError(t, totals[3].Err(), papi.ErrUnknownEvent)
}
