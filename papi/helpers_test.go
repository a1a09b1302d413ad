//go:build !sdeoff

package papi_test

import (
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

var libraryCount atomic.Int64

// uniqueName returns a library name that has no totals from earlier tests, and its events' prefix.
func uniqueName() (name, prefix string) {
	name = fmt.Sprint("lib", libraryCount.Add(1))
	return name, "sde:::" + name + "::"
}

// newLibrary returns a library of the test's own, and the prefix of its events' names.
func newLibrary(t testing.TB, options ...sde.Option) (*sde.Library, string) {
	name, prefix := uniqueName()
	return openLibrary(t, name, options...), prefix
}

func openLibrary(t testing.TB, name string, options ...sde.Option) *sde.Library {
	lib := sde.NewLibrary(name, options...)
	t.Cleanup(lib.Close)
	return lib
}

func startSet(t testing.TB, scope papi.Scope, events ...string) *papi.EventSet {
	t.Helper()
	set, err := papi.NewEventSet(scope, events...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := set.Close(); err != nil {
			t.Error(err)
		}
	})
	if err := set.Start(); err != nil {
		t.Fatal(err)
	}
	return set
}

func read(t testing.TB, set *papi.EventSet) []papi.Value {
	t.Helper()
	values, err := set.Read(nil)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func wantInts(t testing.TB, values []papi.Value, want ...int64) {
	t.Helper()
	if len(values) != len(want) {
		t.Fatalf("got %v, want %v", values, want)
	}
	for i, v := range values {
		if n, ok := v.Int(); !ok || n != want[i] {
			t.Errorf("%s = %v, want %d", v.Event(), v, want[i])
		}
	}
}

// wantFloats allows for rounding. NaN asks for an invalid value.
func wantFloats(t testing.TB, values []papi.Value, want ...float64) {
	t.Helper()
	if len(values) != len(want) {
		t.Fatalf("got %v, want %v", values, want)
	}
	for i, v := range values {
		if math.IsNaN(want[i]) != (v.Err() != nil) || math.Abs(v.Float()-want[i]) > 1e-9*math.Abs(want[i]) {
			t.Errorf("%s = %v, want %v", v.Event(), v, want[i])
		}
	}
}

// liveHeap returns the bytes in use once cleanups have run and what they free is collected.
func liveHeap() uint64 {
	for range 3 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}
