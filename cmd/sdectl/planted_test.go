//go:build !sdeoff

package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	rtrace "runtime/trace"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

// In the planted program two parties do the same work, the second does some more, and they
// meet. All work is by the wall clock, so that a busy machine changes little.
const (
	sharedTime  = 30 * time.Millisecond
	plantedTime = 400 * time.Millisecond
)

func sharedWork() {
	for start := time.Now(); time.Since(start) < sharedTime; {
	}
}

func plantedWork() {
	for start := time.Now(); time.Since(start) < plantedTime; {
	}
}

// A plantedTiming is what a party measured of itself.
type plantedTiming struct {
	Arrived time.Time // at the send, the receive or the barrier
	Planted time.Duration
}

// A plantedParty has annotations, which only our tracer sees.
type plantedParty struct {
	lib        *sde.Library
	tell, hear func() // the other party
}

func (p plantedParty) run(fault string, late bool) (timing plantedTiming) {
	flow, barrier := p.lib.Flow("result"), p.lib.Barrier("step")
	defer p.lib.Region("plantedParty").Begin().End()
	span := p.lib.Region("sharedWork").Begin()
	sharedWork()
	span.End()
	if late {
		start, span := time.Now(), p.lib.Region("plantedWork").Begin()
		plantedWork()
		span.End()
		timing.Planted = time.Since(start)
	}
	switch timing.Arrived = time.Now(); {
	case fault == "imbalance":
		defer barrier.Begin(0, 2).End()
		p.tell()
		p.hear()
	case late:
		flow.Send(1, 1)
		p.tell()
	default:
		wait := flow.Await()
		p.hear()
		wait.Recv(1)
	}
	return timing
}

// TestPlantedProgram is the program, when TestPlantedCauseIsFound starts it.
func TestPlantedProgram(t *testing.T) {
	var fault, how string
	var rank int
	if _, err := fmt.Sscan(os.Getenv("PLANTED"), &fault, &how, &rank); err != nil {
		t.Skip("run by another test")
	}
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	lib := sde.NewLibrary("app")
	piped := plantedParty{
		lib,
		func() { _, err := os.Stdout.WriteString("."); check(err) },
		func() { _, err := io.ReadFull(os.Stdin, make([]byte, 1)); check(err) },
	}
	file, err := os.Create(fmt.Sprint(rank, ".trace"))
	check(err)
	defer file.Close()
	if how == "runtime" {
		check(rtrace.Start(file))
		defer rtrace.Stop()
	} else {
		tracing, err := tracer.Start(file, tracer.Rank(rank))
		check(err)
		defer func() { check(tracing.Stop()) }()
	}

	timings := map[int]plantedTiming{}
	if how == "processes" {
		piped.tell() // start together
		piped.hear()
		timings[rank] = piped.run(fault, rank == 1)
	} else {
		inboxes, second := [2]chan bool{make(chan bool, 1), make(chan bool, 1)}, make(chan plantedTiming)
		party := func(i int) plantedTiming {
			return plantedParty{lib, func() { inboxes[1-i] <- true }, func() { <-inboxes[i] }}.run(fault, i == 1)
		}
		go func() { second <- party(1) }()
		timings[0] = party(0)
		timings[1] = <-second
	}
	for i, timing := range timings {
		text, err := json.Marshal(timing)
		check(err)
		check(os.WriteFile(fmt.Sprint(i, ".json"), text, 0o600))
	}
}

// runPlanted returns the program's traces, and how long the first party waited and the planted function ran.
func runPlanted(t *testing.T, fault, how string) (traces []string, wait, planted time.Duration) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir, processes := t.TempDir(), make([]*exec.Cmd, 1)
	if how == "processes" {
		processes = make([]*exec.Cmd, 2)
	}
	for rank := range processes {
		cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestPlantedProgram$", "-test.timeout=1m")
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		cmd.Env = append(os.Environ(), fmt.Sprintln("PLANTED="+fault, how, rank), "GOMAXPROCS=4", "GORACE=atexit_sleep_ms=0")
		processes[rank], traces = cmd, append(traces, filepath.Join(dir, fmt.Sprint(rank, ".trace")))
	}
	for rank, cmd := range processes {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { r.Close(); w.Close() })
		cmd.Stdout, processes[(rank+1)%len(processes)].Stdin = w, r
	}
	for _, step := range []func(*exec.Cmd) error{(*exec.Cmd).Start, (*exec.Cmd).Wait} {
		for _, cmd := range processes {
			if err := step(cmd); err != nil {
				t.Fatal(err)
			}
		}
	}
	var timings [2]plantedTiming
	for i := range timings {
		text, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(i, ".json")))
		if err != nil || json.Unmarshal(text, &timings[i]) != nil {
			t.Fatalf("timing %q: %v", text, err)
		}
	}
	return traces, timings[1].Arrived.Sub(timings[0].Arrived), timings[1].Planted
}

func TestPlantedCauseIsFound(t *testing.T) {
	for _, fault := range []string{"late-sender", "imbalance"} {
		for _, how := range []string{"goroutines", "processes", "runtime"} {
			t.Run(fault+"/"+how, func(t *testing.T) {
				err := findPlanted(t, fault, how)
				// The runtime's trace has a stack only at each preemption, so a run that the
				// kernel suspends at the wrong moment charges that time to the wrong function.
				for tries := 1; err != nil && how == "runtime" && tries < 4; tries++ {
					t.Log("again, after:", err)
					err = findPlanted(t, fault, how)
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func findPlanted(t *testing.T, fault, how string) error {
	traces, wait, planted := runPlanted(t, fault, how)
	kind := "late_sender"
	if fault == "imbalance" && how != "runtime" { // which sees the barrier's channels
		kind = "wait_barrier"
	}
	report := inProcess(t, append([]string{"waits"}, traces...)...)
	if lines := strings.Split(report, "\n"); len(lines) < 2 || !strings.Contains(lines[1], "plantedWork") {
		return fmt.Errorf("the top cause is not the planted one:\n%s", report)
	}
	rows, err := csv.NewReader(strings.NewReader(inProcess(t, append([]string{"waits", "--format", "csv"}, traces...)...))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	near := func(metric, context string, want time.Duration) error {
		var got float64
		for _, row := range rows {
			if seconds, err := strconv.ParseFloat(row[3], 64); err == nil && strings.HasPrefix(row[0], metric) && strings.Contains(row[1], context) {
				got += seconds
			}
		}
		t.Logf("%s in %s is %.4fs, and the program measured %.4fs", metric, context, got, want.Seconds())
		if math.Abs(got/want.Seconds()-1) > 0.1 {
			return fmt.Errorf("%s in %s is over 10%% off:\n%s", metric, context, report)
		}
		return nil
	}
	return errors.Join(near(kind, "plantedParty", wait), near("delay_", "plantedWork", min(wait, planted)))
}
