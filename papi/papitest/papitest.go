// Package papitest lets a library test its events, and report any events in its benchmarks.
//
// Under the build tag sdeoff, a test or benchmark that names an unknown event is skipped.
package papitest

import (
	"errors"
	"math"
	"testing"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// Declared fails the test if any of the library's declarations was refused.
func Declared(t testing.TB, lib *sde.Library) {
	t.Helper()
	if err := lib.Err(); err != nil {
		t.Errorf("bad declarations:\n%v", err)
	}
}

// Moves runs work, and fails the test unless the event moved by that amount. A
// level, such as a gauge, moves by the difference between after and before.
// Whole numbers must be equal, and others agree to nine digits.
//
// In [papi.Goroutine] scope, tests that run in parallel cannot disturb the
// count. Pull events and gauges need [papi.Process].
func Moves[N int | int64 | float64](t testing.TB, scope papi.Scope, event string, by N, work func()) {
	t.Helper()
	set := start(t, scope, event)
	defer set.Close()
	before, err := set.Read(nil)
	if err != nil || len(before) != 1 {
		t.Fatalf("%s is not one event", event)
	}
	work()
	from, to := before[0], stop(t, set)[0]
	if errors.Is(from.Err(), papi.ErrNoValue) {
		from = papi.IntValue(0, papi.Instant) // work may be what declares it
	}
	switch moved, matches := movedBy(from, to, by); {
	case from.Err() != nil || to.Err() != nil:
		t.Errorf("%s cannot be read: %v", event, errors.Join(from.Err(), to.Err()))
	case to.Marks()&papi.Incomplete != 0:
		t.Errorf("%s moved by %v but is incomplete, want %v", event, moved, by)
	case !matches:
		t.Errorf("%s moved by %v, want %v", event, moved, by)
	}
}

func movedBy[N int | int64 | float64](from, to papi.Value, want N) (moved any, matches bool) {
	first, firstIsWhole := from.Int()
	last, lastIsWhole := to.Int()
	if firstIsWhole && lastIsWhole && want == N(int64(want)) {
		return last - first, last-first == int64(want)
	}
	x := to.Float() - from.Float()
	return x, math.Abs(x-float64(want)) <= 1e-9*max(math.Abs(from.Float()), math.Abs(to.Float()))
}

func start(t testing.TB, scope papi.Scope, events ...string) *papi.EventSet {
	t.Helper()
	set, err := papi.NewEventSet(scope, events...)
	if !rt.Enabled && errors.Is(err, papi.ErrUnknownEvent) {
		t.Skipf("built with sdeoff: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := set.Start(); err != nil {
		t.Fatal(errors.Join(err, set.Close()))
	}
	return set
}

func stop(t testing.TB, set *papi.EventSet) []papi.Value {
	t.Helper()
	values, err := set.Stop()
	if err != nil {
		t.Fatal(err)
	}
	return values
}
