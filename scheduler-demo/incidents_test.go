//go:build !sdeoff

package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"
)

func studyIncidents(t *testing.T, serial time.Duration) *incidentReports {
	t.Helper()
	study := incidentStudy{small().setup, 1}
	study.workers, study.serial = 4, serial
	r, err := study.measure(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestIncidentsNameTheSerialPhase(t *testing.T) {
	const want = "3 goroutines were waiting in forkjoin::idle and 1 was working in forkjoin::join > chains::checkpoint"
	// A loaded machine stalls workers elsewhere too, so phases grow until they outlast that.
	for serial := 40 * time.Millisecond; ; serial *= 3 {
		r := studyIncidents(t, serial).ConcurrentIdle
		if len(r.Patterns) > 0 && r.Patterns[0].String() == want && r.Patterns[0].Share > 0.5 {
			return
		}
		if serial > time.Second {
			t.Fatalf("want most of the weight in %q:\n%s", want, r)
		}
	}
}

func TestIncidentsWithoutASerialPhase(t *testing.T) {
	r := studyIncidents(t, 0)
	if text := r.ConcurrentIdle.String(); strings.Contains(text, "checkpoint") {
		t.Errorf("a phase that never ran is blamed:\n%s", text)
	}
	// The first task, at least, comes from the shared queue.
	if text := r.Steals.String(); !strings.Contains(text, "forkjoin.(*Worker).steal (worker.go:") {
		t.Errorf("no steal has its call path:\n%s", text)
	}
}

func TestIncidentsAsJSON(t *testing.T) {
	var out, errOut strings.Builder
	if status := execute(strings.Fields("incidents -json -steals 1 -chains 2 -forks 5 -size 8"), &out, &errOut); status != 0 {
		t.Fatal(&errOut)
	}
	var r struct{ Steals struct{ Incidents int } }
	if err := json.Unmarshal([]byte(out.String()), &r); err != nil || r.Steals.Incidents == 0 {
		t.Errorf("%v in %s", err, &out)
	}
}
