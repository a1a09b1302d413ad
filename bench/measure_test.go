package main

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// costing returns a contender whose rounds cost those amounts.
func costing(costs ...float64) func(*trial) {
	return func(t *trial) { t.cost, costs = costs[0], costs[1:] }
}

func TestVerdicts(t *testing.T) {
	r := row{name: "add", ours: costing(900, 2, 1), peers: []peer{
		{"slow", costing(6, 6, 1), 3},
		{"quick", costing(5, 5, 900), 3},
		{"other", costing(4e3, 4e3, 4e3), 0},
		{"absent", func(t *trial) { t.must(fmt.Errorf("%w: not installed", errUnavailable)) }, 3},
	}}
	p := plan{rounds: 3}
	results, err := p.measure(r)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	table := newTable(&out, p)
	table.print(r, results)
	table.printSummary()
	want := `add 2.00 ns slow 6.00 ns 3.00x 3x met
 quick 5.00 ns 2.50x 3x MISSED
 other 4.00 us 2000x
 absent - 3x unavailable: not installed

Targets: 1 met, 1 missed, 1 not measured
 missed: add against quick
`
	if got := regexp.MustCompile(" +").ReplaceAllString(out.String(), " "); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s\nwant it to end with:\n%s", got, want)
	}
}

func TestContendersTakeTurns(t *testing.T) {
	var order string
	named := func(name string) func(*trial) { return func(*trial) { order += name } }
	_, err := plan{rounds: 3}.measure(row{ours: named("a"), peers: []peer{{run: named("b")}, {run: named("c")}}})
	if want := "abc" + "bca" + "cab"; err != nil || order != want {
		t.Errorf("got %s, %v; want %s", order, err, want)
	}
}

func TestWrongResultIsAnError(t *testing.T) {
	for _, got := range []float64{6, math.NaN()} {
		if _, err := (plan{rounds: 1}).measure(row{ours: func(t *trial) { t.expect(got, 7) }}); err == nil {
			t.Errorf("%v passed for 7", got)
		}
	}
}

func TestLoopGivesTheCostToOneGoroutine(t *testing.T) {
	tr := trial{goroutines: 2, window: 10 * time.Millisecond}
	var done atomic.Int64
	n := tr.loop(func(from, to int) {
		done.Add(int64(to - from))
		time.Sleep(time.Duration(to-from) * time.Millisecond)
	})
	if n != int(done.Load()) || tr.cost < 1e6 {
		t.Errorf("%d operations of at least 1 ms were reported as %d of %v ns", done.Load(), n, tr.cost)
	}
}
