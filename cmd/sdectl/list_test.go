package main

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/sde"
)

type row map[string]string

// parseCSV returns the rows by their column names.
func parseCSV(t *testing.T, text string) (rows []row) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(records) == 0 {
		t.Fatalf("%v in:\n%s", err, text)
	}
	for _, record := range records[1:] {
		r := row{}
		for i, name := range records[0] {
			r[name] = record[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func TestListMatchesPatterns(t *testing.T) {
	var names []string
	for _, r := range parseCSV(t, inProcess(t, "list", "--format", "Csv", "or-faults", "perf::task*", "perf::cycles")) {
		names = append(names, r["event"])
		if (r["available"] == "true") != (r["error"] == "") {
			t.Errorf("got %v", r)
		}
	}
	if got, want := strings.Join(names, " "), "perf::cycles perf::major-faults perf::minor-faults perf::task-clock"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestListKeepsALibrarysTextAsText(t *testing.T) {
	if !rt.Enabled {
		t.Skip("sde is compiled out")
	}
	lib := sde.NewLibrary("listed")
	defer lib.Close()
	lib.CounterVec("hits", []string{"code"}, sde.Help("=1+1\x1b[2J"))
	contains(t, inProcess(t, "list", "sde:::listed::*"), "{code=...}", `"=1+1\x1b[2J`)
	contains(t, inProcess(t, "list", "--format=csv", "sde:::listed::*"), ",'=1+1")
}
