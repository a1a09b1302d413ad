package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

func smallSweep(t *testing.T) *sweep {
	s := &sweep{setup: small().setup, dir: filepath.Join(t.TempDir(), "new", "folder"), repeats: 2, plots: sweepPlots}
	s.workers, s.topology = 1, "1,1"
	return s
}

func readOutput(t *testing.T, s *sweep, name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readRuns(t *testing.T, s *sweep) (runs []map[string]string) {
	rows, err := csv.NewReader(strings.NewReader(readOutput(t, s, "sweep.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		run := map[string]string{}
		for i, column := range rows[0] {
			run[column] = row[i]
		}
		runs = append(runs, run)
	}
	return runs
}

func TestSweep(t *testing.T) {
	s := smallSweep(t)
	s.chains = 1
	if err := s.study(t.Context(), io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	orders := map[string][]int{}
	for _, run := range readRuns(t, s) {
		queueLen, _ := strconv.Atoi(run["queue"])
		orders[run["repeat"]] = append(orders[run["repeat"]], queueLen)
		// A lone worker with one chain steals the first task, and what overflows from each fork.
		want := strconv.Itoa(1 + s.forks*max(0, s.tasks-queueLen))
		if !forkjoin.Instrumented {
			want = ""
		}
		if run["shared_steals"] != want || run["seconds"] == "" || run["described"] != "true" {
			t.Errorf("got %v, want %q shared steals", run, want)
		}
	}
	for _, repeat := range []string{"1", "2"} {
		if !slices.Equal(slices.Sorted(slices.Values(orders[repeat])), sweepLengths) || slices.Equal(orders["1"], orders["2"]) {
			t.Errorf("the lengths ran in the orders %v", orders)
		}
	}
	if svg := readOutput(t, s, "time.svg"); !strings.Contains(svg, "(described topology)") {
		t.Errorf("no word of the topology in %s", svg)
	}
}

// A writerFunc is told of each step of the progress bar.
type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestInterruptedSweepKeepsItsRuns(t *testing.T) {
	s := smallSweep(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	err := s.study(ctx, io.Discard, writerFunc(func() {
		if len(s.samples) == 3 {
			interrupt()
		}
	}))
	if runs := readRuns(t, s); err == nil || len(runs) != 3 || !strings.Contains(readOutput(t, s, "time.svg"), "only 3 of 26") {
		t.Errorf("kept %d runs, with error %v", len(runs), err)
	}
}

func TestSweepSaysWhatItCannotCount(t *testing.T) {
	s := smallSweep(t)
	s.plots = []plot{{file: "misses.svg", curves: []curve{{"rare misses", "misses", "perf::no-such-event"}}}}
	stale := filepath.Join(s.dir, "misses.svg")
	if err := errors.Join(os.MkdirAll(s.dir, 0o777), os.WriteFile(stale, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := s.study(t.Context(), &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(stale); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an earlier plot is still there: %v", err)
	}
	if cell, ok := readRuns(t, s)[0]["misses"]; !ok || cell != "" || !strings.Contains(out.String(), "Not counted: rare misses") {
		t.Errorf("the cell is %q, and the output:\n%s", cell, &out)
	}
}

func TestPlotHasMedianRangeAndCaveats(t *testing.T) {
	s, misses := smallSweep(t), sweepPlots[1]
	event := misses.curves[0].event
	for _, v := range []papi.Value{
		papi.IntValue(9, papi.Cumulative), papi.IntValue(1, papi.Cumulative), papi.InvalidValue(io.EOF),
		papi.IntValue(4, papi.Cumulative).WithMarks(papi.Scaled), papi.IntValue(2, papi.Cumulative),
	} {
		s.samples = append(s.samples, sample{queueLen: 1, values: map[string]papi.Value{event: v}})
	}
	c := s.chart(misses)
	if l := c.Series[0]; l.Low[0] != 1 || l.Y[0] != 3 || l.High[0] != 9 || !math.IsNaN(l.Y[1]) {
		t.Errorf("got %+v", l)
	}
	if !slices.Contains(c.Notes, "L1 data misses: "+papi.Scaled.String()) {
		t.Errorf("the notes are %q", c.Notes)
	}
}

func TestBadCommandLines(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	for args, want := range map[string]string{
		"swep":                "Subcommands",
		"sweep -queue 4":      "not defined: -queue",
		"sweep -repeats 0":    "-repeats must",
		"sweep -serial -1s":   "-serial must",
		"sweep -topology two": "not a list",
	} {
		var errOut bytes.Buffer
		if status := execute(append(strings.Fields(args), "-out", dir), io.Discard, &errOut); status == 0 || !strings.Contains(errOut.String(), want) {
			t.Errorf("%s: status %d, and %s", args, status, &errOut)
		}
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("a refused command made its folder")
	}
}
