//go:build !sdeoff

package sde_test

import (
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/sde"
)

func TestHandlesHoldTheirOwnValues(t *testing.T) {
	for range 2 {
		lib := sde.NewLibrary(t.Name())
		if sum := useEverything(lib); sum != 2123.5 || lib.Err() != nil {
			t.Errorf("the handles hold %v; %v", sum, lib.Err())
		}
	}
}

func TestBadDeclarationsAreReported(t *testing.T) {
	var n int
	var shared atomic.Int64
	var d time.Duration
	for reason, declare := range map[string]func(*sde.Library){
		"name is empty":          func(lib *sde.Library) { lib.Counter("") },
		"longer than 4096":       func(lib *sde.Library) { lib.Gauge(strings.Repeat("x", 5000)) },
		"declared as a counter":  func(lib *sde.Library) { lib.Counter("x"); lib.Gauge("x") },
		`with the unit "s"`:      func(lib *sde.Library) { lib.Counter("x", sde.Unit("s")); lib.Counter("x") },
		"Cumulative and Instant": func(lib *sde.Library) { sde.Var(lib, "x", &n, sde.Instant); sde.Var(lib, "x", &shared, sde.Cumulative) },
		"neither":                func(lib *sde.Library) { sde.Var(lib, "x", &n, 0) },
		"pointer is nil":         func(lib *sde.Library) { sde.Var(lib, "x", (*int)(nil), sde.Instant) },
		"callback is nil":        func(lib *sde.Library) { sde.Func[int](lib, "x", nil, sde.Cumulative) },
		"sync/atomic":            func(lib *sde.Library) { sde.Var(lib, "x", &n, sde.Instant, sde.Writable) },
		"totals never go down":   func(lib *sde.Library) { sde.Var(lib, "x", &shared, sde.Cumulative, sde.Writable) },
		"read in seconds":        func(lib *sde.Library) { sde.Var(lib, "x", &d, sde.Instant, sde.Unit("ms")) },
		"Wait does not apply":    func(lib *sde.Library) { lib.Counter("x", sde.Wait) },
		"given twice":            func(lib *sde.Library) { lib.CounterVec("x", []string{"instance"}) },
		"not positive":           func(lib *sde.Library) { lib.CounterVec("x", nil, sde.Limit(0)) },
		"closed":                 func(lib *sde.Library) { lib.Close(); lib.Counter("x") },
	} {
		lib := sde.NewLibrary(t.Name()+reason, sde.Label("instance", "1"))
		declare(lib)
		if err := lib.Err(); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want it to say %q", err, reason)
		}
		lib.Close()
	}
}

func TestRefusedHandlesWork(t *testing.T) {
	lib := sde.NewLibrary("")
	if sum := useEverything(lib); sum != 2123.5 || lib.Err() == nil {
		t.Errorf("the handles hold %v; %v", sum, lib.Err())
	}
}

func TestUpdatesAllocateNothing(t *testing.T) {
	lib := sde.NewLibrary(t.Name())
	defer lib.Close()
	hits, busy, depth, wait := lib.Counter("hits"), lib.FloatCounter("busy"), lib.Gauge("depth"), lib.Recorder("wait")
	requests, solve := lib.CounterVec("requests", []string{"path", "code"}), lib.Region("solve")
	keys := sde.NewCountingSet[string](lib, "keys")
	path := []byte("/a/path/of/some/length")
	if n := testing.AllocsPerRun(10, func() {
		for i := range 1000 {
			span := solve.Begin()
			hits.Inc()
			busy.Add(1)
			depth.Add(1)
			wait.Record(float64(i))
			requests.With(string(path), strconv.Itoa(i%10)).Inc()
			keys.Insert("key")
			span.End()
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
