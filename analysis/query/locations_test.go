package query_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/query"
)

func TestLocations(t *testing.T) {
	var shape profile.Shape
	for i := range int64(8) {
		l := profile.Nowhere
		l.Rank, l.Thread, l.Host = i/2, i%2, "n1.lab"
		shape.Locations = append(shape.Locations, l)
	}
	shape.Locations = append(shape.Locations, profile.Location{Host: "gpu7", Name: "a,b", Rank: 3, Thread: profile.None, Stream: 4})
	for expr, want := range map[string][]int32{
		"": nil, " * ": nil,
		"rank(1-2)":                       {2, 3, 4, 5},
		" Rank ( 0 - 3 : 2 ) . THREAD(1)": {1, 5},
		"rank(0).thread(0), gpustream":    {0, 8},
		"rank(0,3).node(*.lab)":           {0, 1, 6, 7},
		`name("a,b").gpucontext(0)`:       {8},
	} {
		if got, err := query.Locations(expr, &shape); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q selects %v, %v; want %v", expr, got, err, want)
		}
	}
	for expr, want := range map[string]string{
		"rank(9)": `from "rank 0 thread 0"`, "core(1)": "no level", "rank(3-1)": "must rise", "rank(0-4:0)": "must rise",
		"rank(1": "not closed", "rank()": "empty item", "rank(-1)": "not a number", "rank(1)x": "form", "rank.": "form",
	} {
		if _, err := query.Locations(expr, &shape); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", expr, err, want)
		}
	}
}
