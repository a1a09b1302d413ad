//go:build amd64 || arm64

package papi

import (
	"errors"
	"slices"
	"testing"

	"github.com/sdekit/sdekit/internal/perf/perftest"
)

func wantNear(t *testing.T, what string, v Value, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %v, %+.4f%% off, coverage %.2f", what, v, 100*(v.Float()/want-1), v.Coverage())
	wantBetween(t, what, v, want*(1-tolerance), want*(1+tolerance))
}

func TestPMUKnownLoop(t *testing.T) {
	perftest.NeedPMU(t)
	perftest.AsEachUser(t, func(t *testing.T) {
		const planted = 100_000_000
		for _, scope := range []Scope{Thread, Process} {
			run := openPerf(t, scope, "PAPI_TOT_INS:u")
			for range 2 {
				values := run.measure(func() { perftest.Execute(planted) })
				wantNear(t, scope.String(), values[0], planted, 0.001)
			}
		}
	})
}

func TestPMUSpellingsAndModes(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	const planted = 20_000_000
	names := []string{"instructions:u", "r8:u", "cpu/event=0x8/u", "inst_retired:u", "instructions:k", "instructions", "cycles:u"}
	values := openPerf(t, Thread, names...).measure(func() {
		perftest.Execute(planted)
		perftest.Fault(100)
	})
	for i, name := range names[:4] {
		wantNear(t, name, values[i], planted, 0.001)
	}
	user, kernel, both := values[0], values[4], values[5]
	wantBetween(t, "kernel mode", kernel, 100_000, planted)
	wantNear(t, "both modes", both, user.Float()+kernel.Float(), 0.001)
	if user.Marks() != UserOnly || !both.Exact() {
		t.Errorf("got %v and %v, want only the first marked", user, both)
	}
	wantPerfError(t, Thread, "L1-dcache-loads", ErrUnsupported, "PMU does not count it")
}

func TestPMUMultiplexing(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	const planted = 400_000_000
	for _, scope := range []Scope{Thread, Process} {
		run := openPerf(t, scope, append(slices.Repeat([]string{"instructions:u"}, 14), "task-clock")...)
		values := run.measure(func() { perftest.Execute(planted) })
		for _, v := range values[:14] {
			wantNear(t, scope.String(), v, planted, 0.02)
			if v.Marks()&Scaled == 0 || v.Coverage() < 0.2 || v.Coverage() > 0.7 {
				t.Errorf("got %v with coverage %v", v, v.Coverage())
			}
		}
		if !values[14].Exact() {
			t.Errorf("task-clock is %v; software events need no turns", values[14])
		}
	}
}

// Work alternates between the modes, so the rate of each event keeps changing.
func TestPMUScaledValuesNeverFall(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	run := openPerf(t, Thread, slices.Repeat([]string{"instructions:u", "instructions:k"}, 7)...)
	highest := make([]float64, 14)
	run.start()
	defer run.stop()
	for step := range 80 {
		if step/10%2 == 0 {
			perftest.Execute(1_000_000)
		} else {
			perftest.Fault(200)
		}
		for i, v := range run.read() {
			if v.Float() < highest[i] {
				t.Fatalf("event %d fell from %v to %v", i, highest[i], v)
			}
			if v.Err() == nil {
				highest[i] = v.Float()
			}
		}
	}
	if slices.Contains(highest, 0) {
		t.Errorf("some events never counted: %v", highest)
	}
}

func TestPMUEventThatNeverRanIsInvalid(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	values := openPerf(t, Thread, slices.Repeat([]string{"instructions:u"}, 24)...).measure(func() { perftest.Execute(1000) })
	invalid := 0
	for _, v := range values {
		if errors.Is(v.Err(), ErrNoValue) {
			invalid++
		}
	}
	if invalid < 12 || invalid > 18 {
		t.Errorf("%d of 24 events are invalid, though six can run at a time: %v", invalid, values)
	}
}

func TestPMUStoppedSetsFreeTheirCounters(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	for _, scope := range []Scope{Thread, Process} {
		for _, name := range []string{"instructions", "r8"} {
			run := openPerf(t, scope, slices.Repeat([]string{name}, 6)...)
			if v := run.measure(func() { perftest.Execute(10_000_000) })[5]; !v.Exact() {
				t.Errorf("%v, %s: got %v", scope, name, v)
			}
		}
	}
}

func TestPMUOverflowOnCycles(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	perftest.AsEachUser(t, func(t *testing.T) {
		run := openPerf(t, Thread, "cycles:u")
		if run.meter.(*perfMeter).Notify(0, 1000, nil) {
			t.Error("an interrupt every 1000 cycles was preferred to polling")
		}
		wantNotices(t, run, 2_000_000, func() { perftest.Execute(20_000) })
		for _, scope := range []Scope{Thread, Process} {
			wantOverflows(t, scope, "PAPI_TOT_CYC", 1_000_000, func() { perftest.Execute(50_000_000) })
		}
	})
}
