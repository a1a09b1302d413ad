package papi

import (
	"errors"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
)

// needPerf leaves the test unless this process may count the event.
func needPerf(t testing.TB, name string) {
	t.Helper()
	event, err := perf.Resolve(name)
	if err == nil {
		_, err = event.Probe()
	}
	if errors.Is(err, perf.ErrNotPermitted) || errors.Is(err, perf.ErrUnsupported) {
		testenv.Missing(t, "%v", err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// A perfRun drives a meter as an event set does.
type perfRun struct {
	testing.TB
	meter  Meter
	scope  Scope
	values []Value
}

func openPerf(t testing.TB, scope Scope, events ...string) *perfRun {
	t.Helper()
	needPerf(t, "page-faults")
	meter, err := perfComponent{}.Open(scope, perfNames(events...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { meter.Close() })
	return &perfRun{t, meter, scope, make([]Value, len(events))}
}

func (r *perfRun) start() {
	if r.scope == Thread {
		runtime.LockOSThread()
	}
	if err := r.meter.Start(); err != nil {
		r.Fatal(err)
	}
}

func (r *perfRun) read() []Value {
	r.meter.Read(r.values)
	return r.values
}

func (r *perfRun) stop() []Value {
	r.meter.Stop(r.values)
	if r.scope == Thread {
		runtime.UnlockOSThread()
	}
	return r.values
}

func (r *perfRun) measure(work func()) []Value {
	r.start()
	work()
	return r.stop()
}

func wantBetween(t testing.TB, what string, v Value, low, high float64) {
	t.Helper()
	if x := v.Float(); math.IsNaN(x) || x < low || x > high {
		t.Errorf("%s: got %v, want %v to %v", what, v, low, high)
	}
}

// seesKernelMode reports whether this process may count in kernel mode.
func seesKernelMode() bool {
	c := perf.ReadConditions()
	return c.Privileged || c.Paranoid < 2
}

// faultSlack allows for the faults of the runtime and the race detector.
const faultSlack = 100

// A lockedWorker is a goroutine that takes a thread for itself when told to.
type lockedWorker struct{ jobs, done chan func() }

func newLockedWorker(t *testing.T) lockedWorker {
	w := lockedWorker{make(chan func()), make(chan func())}
	t.Cleanup(func() { close(w.jobs) })
	go func() {
		for job := range w.jobs {
			job()
			w.done <- job
		}
	}()
	w.do(func() {})
	return w
}

func (w lockedWorker) do(job func()) {
	w.jobs <- job
	<-w.done
}

func (w lockedWorker) lock() (tid int) {
	w.do(func() {
		runtime.LockOSThread()
		tid = unix.Gettid()
	})
	return tid
}

func TestPerfProcessCountsOldAndNewThreads(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		run := openPerf(t, Process, "Page-Faults")
		workers := make([]lockedWorker, 32)
		for i := range workers {
			workers[i] = newLockedWorker(t)
		}
		old := workers[:2]
		for _, w := range old {
			w.lock()
			w.do(func() { perftest.Fault(1) })
		}

		existing := map[int]bool{}
		if _, err := perf.EachThread(0, func(tid int) error { existing[tid] = true; return nil }, func() {}); err != nil {
			t.Fatal(err)
		}
		run.start()
		var young []lockedWorker
		for _, w := range workers[2:] {
			if len(young) < 2 && !existing[w.lock()] {
				young = append(young, w)
			}
		}
		run.meter.Reset(run.values) // starting a thread faults too
		for _, w := range append(young, old...) {
			w.do(func() { perftest.Fault(2500) })
		}
		faults := run.stop()[0]

		t.Log(faults)
		wantBetween(t, "faults", faults, 10000, 10100)
		if userOnly := faults.Marks() == UserOnly; userOnly == seesKernelMode() || faults.Exact() == userOnly {
			t.Errorf("marked %q, and kernel mode is visible: %v", faults.Marks(), seesKernelMode())
		}
	})
}

func TestPerfProcessLeavesOutChildProcesses(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		values := openPerf(t, Process, "page-faults").measure(func() {
			if err := perftest.Faulter(10000).Run(); err != nil {
				t.Fatal(err)
			}
		})
		wantBetween(t, "faults", values[0], 0, 2000)
	})
}

// Threads are born all through Start, and each is to be counted once.
func TestPerfProcessStartsAmidNewThreads(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		run := openPerf(t, Process, "page-faults")
		const threads, each = 24, 200
		for range 5 {
			var born, done sync.WaitGroup
			release := make(chan struct{})
			born.Add(threads)
			for range threads {
				done.Go(func() {
					runtime.LockOSThread()
					perftest.Fault(1)
					born.Done()
					<-release
					perftest.Fault(each)
				})
			}
			run.start()
			born.Wait()
			run.meter.Reset(run.values)
			before := processUsage(t).Minflt
			close(release)
			done.Wait()
			faults := run.stop()[0]
			wantBetween(t, "faults", faults, threads*each, float64(processUsage(t).Minflt-before+faultSlack))
		}
	})
}

func processUsage(t *testing.T) (usage unix.Rusage) {
	if err := unix.Getrusage(unix.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return usage
}

// blockOften makes the calling thread leave its CPU n times.
func blockOften(n int) {
	switches := func() int64 {
		var usage unix.Rusage
		_ = unix.Getrusage(unix.RUSAGE_THREAD, &usage)
		return int64(usage.Nvcsw) //nolint:unconvert // 32 bits on some platforms
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for end := switches() + int64(n); switches() < end; {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 100_000}, nil)
	}
}

func TestPerfContextSwitchesAreRightForEveryUser(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		for _, scope := range []Scope{Process, Thread} {
			run := openPerf(t, scope, "context-switches")
			before := processUsage(t)
			run.start()
			blockOften(50)
			var fromElsewhere Value
			perftest.OnOwnThread(func() { fromElsewhere = run.read()[0] })
			switches := run.stop()[0]
			after := processUsage(t)

			most := float64(after.Nvcsw + after.Nivcsw - before.Nvcsw - before.Nivcsw + 5)
			wantBetween(t, scope.String(), switches, 50, most)
			wantBetween(t, scope.String()+", read by another thread", fromElsewhere, 50, switches.Float())
			if !switches.Exact() {
				t.Errorf("%v: got %v, want an exact value", scope, switches)
			}
		}
	})
}

func TestPerfKernelOnlyEventsAreRefusedWithoutPrivilege(t *testing.T) {
	perftest.Unprivileged(t, func(t *testing.T) {
		if seesKernelMode() {
			t.Skip("every user may count in kernel mode here")
		}
		needPerf(t, "page-faults")
		wantPerfError(t, Process, "cpu-migrations", ErrNotPermitted, "perf_event_paranoid=1", "CAP_PERFMON")
		wantPerfError(t, Thread, "page-faults:k", ErrNotPermitted, "perf_event_paranoid=1")
		wantPerfError(t, Children, "context-switches", ErrNotPermitted, "perf_event_paranoid=1")
	})
}

func TestPerfHardwareEventsWithoutPMU(t *testing.T) {
	if !perf.ReadConditions().NoPMU {
		t.Skip("this machine has a PMU")
	}
	perftest.AsEachUser(t, func(t *testing.T) {
		for _, event := range []string{"cycles", "PAPI_TOT_INS", "l1-dcache-loads:u", "r003c", "cpu/event=0x3c/k"} {
			for _, scope := range []Scope{Process, Thread, Goroutine} {
				wantPerfError(t, scope, event, ErrUnsupported, "no PMU", "task-clock")
			}
		}
	})
}

func TestPerfGoroutineScopeNamesTheRemedies(t *testing.T) {
	needPerf(t, "page-faults")
	wantPerfError(t, Goroutine, "page-faults", ErrScope, "papi/ebpf", "papi.Thread")
}

func TestPerfListingAgreesWithOpen(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		for _, event := range (perfComponent{}).Events() {
			name := strings.TrimPrefix(event.Name, "perf::")
			if strings.Contains(name, ":") {
				continue // there are thousands of tracepoints
			}
			meter, err := perfComponent{}.Open(Thread, perfNames(name))
			if err == nil {
				meter.Close()
			}
			if (err == nil) != (event.Err == nil) || errors.Is(err, ErrUnknownEvent) {
				t.Errorf("%s is listed with error %v and opens with %v", event.Name, event.Err, err)
			}
		}
	})
}

func TestPerfClockIsInSeconds(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		run := openPerf(t, Thread, "task-clock")
		threadTime := func() time.Duration {
			var now unix.Timespec
			_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now)
			return time.Duration(now.Nano())
		}
		begin := time.Now()
		clock := run.measure(func() {
			for end := threadTime() + 20*time.Millisecond; threadTime() < end; {
			}
		})[0]
		wantBetween(t, "task-clock", clock, 0.018, time.Since(begin).Seconds()*1.01)
		if !clock.Exact() {
			t.Errorf("got %v, want no marks: the clock counts kernel mode for every user", clock)
		}
		wantPerfError(t, Thread, "task-clock:u", ErrUnsupported, "both modes")
	})
}

func TestPerfIntervals(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		for _, scope := range []Scope{Process, Thread} {
			outer, inner := openPerf(t, scope, "faults"), openPerf(t, scope, "faults")
			want := func(what string, values []Value, n float64) {
				t.Helper()
				wantBetween(t, scope.String()+": "+what, values[0], n, n+4*faultSlack)
			}
			outer.start()
			perftest.Fault(1000)
			inner.start()
			perftest.Fault(500)
			want("Read", inner.read(), 500)
			inner.meter.Reset(inner.values)
			want("Reset", inner.values, 500)
			perftest.Fault(1000)
			want("Stop", inner.stop(), 1000)
			perftest.Fault(500)
			want("a second run", inner.measure(func() {}), 0)
			want("the enclosing set", outer.stop(), 3000)
		}
	})
}

func TestPerfReadsMayRaceWithEverything(t *testing.T) {
	for _, scope := range []Scope{Process, Thread} {
		run := openPerf(t, scope, "page-faults", "task-clock")
		var readers sync.WaitGroup
		readers.Go(func() {
			values := make([]Value, 2)
			for range 2000 {
				run.meter.Read(values)
				run.meter.Reset(values)
			}
		})
		for range 50 {
			wantBetween(t, "task-clock", run.measure(func() {})[1], 0, 60)
		}
		readers.Wait()
	}
}
