package perf

import (
	"math"
	"testing"
)

func TestBetween(t *testing.T) {
	for _, test := range []struct {
		name          string
		before, after []Count
		value         uint64
		coverage      float64
	}{
		{"exact beyond float64", []Count{{1, 10, 10}}, []Count{{1<<60 + 2, 30, 30}}, 1<<60 + 1, 1},
		{"asleep", []Count{{5, 10, 4}}, []Count{{5, 10, 4}}, 0, 1},
		{"a quarter of the time", []Count{{100, 10, 10}}, []Count{{150, 50, 20}}, 200, 0.25},
		{"scaled totals would fall", []Count{{1000, 100, 10}}, []Count{{1001, 200, 110}}, 1, 1},
		{"never ran", []Count{{7, 10, 10}}, []Count{{7, 50, 10}}, 0, 0},
		{"hybrid, on one kind of core", make([]Count, 2), []Count{{0, 101, 0}, {70, 100, 100}}, 70, 1},
		{"hybrid, on both", make([]Count, 2), []Count{{30, 10000, 2500}, {70, 10001, 7499}}, 100, 1},
		{"hybrid and multiplexed", make([]Count, 2), []Count{{30, 100, 20}, {70, 100, 30}}, 200, 0.5},
	} {
		value, coverage := Between(test.before, test.after)
		if value != test.value || math.Abs(coverage-test.coverage) > 1e-9 {
			t.Errorf("%s: got %d with coverage %v, want %d with %v", test.name, value, coverage, test.value, test.coverage)
		}
	}
}
