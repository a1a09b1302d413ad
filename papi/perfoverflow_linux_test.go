package papi

import (
	"runtime"
	"testing"
	"time"

	"github.com/sdekit/sdekit/internal/perf/perftest"
)

// wantNotices repeats step up to each of 20 multiples of the threshold, and
// waits there to be told.
func wantNotices(t *testing.T, run *perfRun, threshold int64, step func()) {
	t.Helper()
	totals := make(chan int64, 1000)
	if !run.meter.(*perfMeter).Notify(0, threshold, func(total int64) { totals <- total }) {
		t.Fatal("the event is polled")
	}
	run.start()
	defer run.stop()
	var count int64
	for multiple := threshold; multiple <= 20*threshold; multiple += threshold {
		for count < multiple+threshold/4 {
			step()
			run.meter.Reset(run.values) // totals are since Start all the same
			n, _ := run.values[0].Int()
			count += n
		}
		select {
		case total := <-totals:
			if total < multiple || total >= multiple+threshold {
				t.Fatalf("told of %d at %d", total, multiple)
			}
		case <-time.After(20 * time.Second):
			t.Fatalf("not told of %d", multiple)
		}
	}
}

func TestPerfOverflowWakesAtEachThreshold(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		wantNotices(t, openPerf(t, Thread, "page-faults"), 400, func() { perftest.Fault(20) })
	})
}

func TestPerfOverflowLeavesTheRestToPolling(t *testing.T) {
	for name, scope := range map[string]Scope{"page-faults": Process, "task-clock": Thread, "context-switches": Thread} {
		if openPerf(t, scope, name).meter.(*perfMeter).Notify(0, 1000, nil) {
			t.Errorf("%s in %v scope is not polled", name, scope)
		}
	}
}

func TestPerfLeaksNothing(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needPerf(t, "page-faults")
		goroutines := runtime.NumGoroutine()
		scopes := []Scope{Process, Thread, Children, Thread}
		for i := range 1000 {
			scope := scopes[i%len(scopes)]
			meter, err := perfComponent{}.Open(scope, perfNames("page-faults", "task-clock"))
			if err != nil {
				t.Fatal(err)
			}
			meter.(*perfMeter).Notify(0, 1, func(int64) {})
			run := perfRun{t, meter, scope, make([]Value, 2)}
			run.measure(func() {
				perftest.Fault(2)
				if i == 1 && (perftest.Descriptors(t) != 3 || perftest.Mappings(t) != 1) {
					t.Error("the descriptors and the ring of a running set are not visible")
				}
			})
			meter.Close()
		}
		for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > goroutines && time.Now().Before(deadline); {
			runtime.Gosched()
		}
		if d, m, g := perftest.Descriptors(t), perftest.Mappings(t), runtime.NumGoroutine()-goroutines; d != 0 || m != 0 || g > 0 {
			t.Errorf("%d descriptors, %d mappings and %d goroutines are left", d, m, g)
		}
	})
}
