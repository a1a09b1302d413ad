package papi

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

func perfNames(events ...string) []Name {
	var names []Name
	for _, event := range events {
		names = append(names, Name{Component: "perf", Event: event})
	}
	return names
}

// wantPerfError checks that an event is refused with that class and those words.
func wantPerfError(t *testing.T, scope Scope, event string, class error, words ...string) {
	t.Helper()
	meter, err := perfComponent{}.Open(scope, perfNames(event))
	if err == nil {
		meter.Close()
	}
	refusal, ok := errors.AsType[*EventError](err)
	if !ok || !errors.Is(err, class) || refusal.Event != perfName(event) {
		t.Fatalf("%s in %v scope: got %v, want an EventError of class %q", event, scope, err, class)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %q", err, word)
		}
	}
}

func TestPerfRefusesBadNames(t *testing.T) {
	wantPerfError(t, Process, "page-fautls", ErrUnknownEvent)
	wantPerfError(t, Process, "PAPI_TOT_INZ", ErrUnknownEvent)
	wantPerfError(t, Process, "cycles:x", ErrBadName, "u and k")
	wantPerfError(t, Process, "PAPI_L3_TCM", ErrUnsupported, "perf::cache-misses")
	wantPerfError(t, Process, "context-switches:u", ErrUnsupported, "always read 0")
	wantPerfError(t, PID(-1), "page-faults", ErrScope, "not a process id")
}

func TestPerfListsTheSameNamesEverywhere(t *testing.T) {
	listed := map[string]Event{}
	for _, event := range (perfComponent{}).Events() {
		listed[event.Name] = event
	}
	for name, unit := range map[string]string{"perf::task-clock": "s", "perf::page-faults": "", "perf::LLC-load-misses": "", "PAPI_TOT_INS": ""} {
		event := listed[name]
		if event.Kind != Cumulative || event.Unit != unit || event.Help == "" {
			t.Errorf("%s is listed as %+v", name, event)
		}
		if runtime.GOOS != "linux" && !errors.Is(event.Err, ErrUnsupported) {
			t.Errorf("%s: got %v, want unsupported", name, event.Err)
		}
	}
}
