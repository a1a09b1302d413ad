//go:build !sdeoff

package papi_test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestSeriesOfAnyTypeOverSeveralSources(t *testing.T) {
	_, p := newLibrary(t)
	for _, words := range [][]string{{"pear", "apple"}, {"fig", "quince", "date"}} {
		series := sde.NewSeries(sibling(t, p, sde.Label("first", words[0])), "words", cmp.Compare[string])
		for _, word := range words {
			series.Record(word)
		}
	}
	if all, err := papi.Elements[string](p + "words"); err != nil || !slices.Equal(all, []string{"pear", "apple", "fig", "quince", "date"}) {
		t.Errorf("got %q, %v", all, err)
	}
	for selector, want := range map[string]string{"": "fig", "{first=pear}": "pear"} {
		if median, err := papi.Quantile[string](p+"words"+selector, 0.5); err != nil || median != want {
			t.Errorf("got %q, %v, want %q", median, err, want)
		}
	}
	values := read(t, startSet(t, papi.Process, p+"words:CNT", p+"words:MED"))
	wantInts(t, values[:1], 5)
	wantFailure(t, values[1].Err(), "papi.Quantile")
}

func TestSeriesOfDurationsIsReadInSeconds(t *testing.T) {
	lib, p := newLibrary(t)
	series := sde.NewSeries(lib, "waits", cmp.Compare[time.Duration])
	for i := range 100 {
		series.Record(time.Duration(i) * time.Second / 4)
	}
	wantFloats(t, read(t, startSet(t, papi.Process, under(p+"waits:", "CNT", "SUM", "P29", "MAX")...)), 100, 1237.5, 7.25, 24.75)
}

func TestCountsAddUpOverSources(t *testing.T) {
	lib, p := newLibrary(t)
	a, b := sde.NewCountingSet[any](lib, "keys"), sde.NewCountingSet[any](lib, "keys")
	set := startSet(t, papi.Process, p+"keys", p+"keys:SUM", misuseEvent(t, p, "bad-key"))
	for _, key := range []any{"x", "x", 1, math.NaN(), []int{1}} {
		a.Insert(key)
	}
	b.Insert("x")
	b.Remove(1)
	wantInts(t, read(t, set), 2, 4, 2)
	if counts, err := papi.Counts[any](p + "keys"); err != nil || !maps.Equal(counts, map[any]int64{"x": 3, 1: 1}) || a.Counts()["x"] != 2 {
		t.Errorf("got %v, %v", counts, err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestCollectionsPastTheirLimitAreMarked(t *testing.T) {
	lib, p := newLibrary(t)
	series, keys := sde.NewSeries(lib, "series", cmp.Compare[int], sde.Limit(3)), sde.NewCountingSet[int](lib, "keys", sde.Limit(3))
	set := startSet(t, papi.Process, p+"series:MAX", p+"keys", misuseEvent(t, p, "over-limit"))
	for i := range 4 {
		series.Record(i)
		keys.Insert(i)
		if values := read(t, set); values[0].Exact() != (i < 3) || values[1].Exact() != (i < 3) {
			t.Errorf("after %d elements: %v", i+1, values)
		}
	}
	wantInts(t, read(t, set), 2, 3, 2)
	for _, err := range []error{errorOf(papi.Elements[int](p + "series")), errorOf(papi.Quantile[int](p+"series", 1)), errorOf(papi.Counts[int](p + "keys"))} {
		wantError(t, err, papi.ErrIncomplete, "sde.Limit")
	}
	series.Reset()
	series.Record(9)
	if v := read(t, set)[0]; !v.Exact() || v.Float() != 9 {
		t.Errorf("after Reset: %v", v)
	}
}

func TestTypedAccessSaysWhatIsWrong(t *testing.T) {
	lib, p := newLibrary(t)
	sde.NewSeries(lib, "empty", cmp.Compare[int])
	sde.NewSeries[int](lib, "unordered", nil).Record(1)
	broken := sde.NewSeries(lib, "broken", func(int, int) int { panic("oops") })
	broken.Record(1)
	broken.Record(2)
	for words, err := range map[string]error{
		"holds int, not string":      errorOf(papi.Elements[string](p + "empty")),
		"series, not a counting set": errorOf(papi.Counts[int](p + "empty")),
		"not a series":               errorOf(papi.Elements[int](p + "empty:MED")),
		"::unordered":                errorOf(papi.Elements[int](p + "unorderd")),
		"nothing was recorded":       errorOf(papi.Quantile[int](p+"empty", 0.5)),
		"no comparison":              errorOf(papi.Quantile[int](p+"unordered", 0.5)),
		"comparison panicked":        errorOf(papi.Quantile[int](p+"broken", 0.5)),
		"NaN is not between 0 and 1": errorOf(papi.Quantile[int](p+"empty", math.NaN())),
		"50 is not between 0 and 1":  errorOf(papi.Quantile[int](p+"empty", 50)),
	} {
		wantFailure(t, err, words)
	}
}
