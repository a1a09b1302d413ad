package perf

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
)

func probe(t *testing.T, name string) Event {
	t.Helper()
	event, err := Resolve(name)
	if err == nil {
		event, err = event.Probe()
	}
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	return event
}

func newSet(t *testing.T, target Target, names ...string) *Set {
	t.Helper()
	var events []Event
	for _, name := range names {
		events = append(events, probe(t, name))
	}
	set, err := NewSet(target, events)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(set.Close)
	return set
}

func start(t *testing.T, set *Set) {
	t.Helper()
	if err := set.Start(); err != nil {
		t.Error(err)
	}
}

func lockThread(t *testing.T) {
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
}

func TestLargeSetsTakeSeveralGroups(t *testing.T) {
	lockThread(t)
	set := newSet(t, Thread, slices.Repeat([]string{"page-faults"}, maxMembers+1)...)
	start(t, set)
	perftest.Fault(100)
	for i := range set.Events() {
		if n := set.Total(i); n < 100 || n > 200 {
			t.Errorf("event %d: got %d, want 100", i, n)
		}
	}
	if n := len(set.plan.groups); n != 2 {
		t.Errorf("got %d groups, want 2", n)
	}
}

func TestSetsShareIdleCounters(t *testing.T) {
	lockThread(t)
	for range 10 {
		set := newSet(t, Thread, "page-faults", "task-clock")
		start(t, set)
		set.Stop()
	}
	if n := perftest.Descriptors(t); n != 2 {
		t.Errorf("%d descriptors are open, want 2", n)
	}
}

func TestIdleCountersAreBounded(t *testing.T) {
	set := newSet(t, Thread, "page-faults")
	limit := set.source.(*pool).limit
	for range 2 * limit {
		perftest.OnOwnThread(func() {
			start(t, set)
			set.Stop()
		})
	}
	if n := perftest.Descriptors(t); n != limit {
		t.Errorf("%d descriptors are open, want %d", n, limit)
	}
}

func TestThreadIDOfADeadThread(t *testing.T) {
	lockThread(t)
	set := newSet(t, Thread, "page-faults")
	perftest.OnOwnThread(func() {
		start(t, set)
		set.Stop()
	})
	idle := &set.source.(*pool).idle[0]
	for idle.ticking(set.now) { // until the thread has gone
		runtime.Gosched()
	}
	idle.tid, idle.since = unix.Gettid(), idle.since-tidLifetime

	start(t, set)
	perftest.Fault(100)
	if n := set.Total(0); n < 100 {
		t.Errorf("got %d, want 100", n)
	}
}

// addThread returns once the process has a thread that it did not have before.
func addThread(t *testing.T) {
	before, _ := listThreads(0)
	var parked sync.WaitGroup
	release := make(chan struct{})
	t.Cleanup(func() {
		close(release)
		parked.Wait()
	})
	for tids := make(chan int); ; {
		parked.Go(func() {
			runtime.LockOSThread()
			tids <- unix.Gettid()
			<-release
		})
		if !slices.Contains(before, <-tids) {
			return
		}
	}
}

func TestEachThreadBeginsAgainAfterABirth(t *testing.T) {
	for _, births := range []int{1, maxScans} {
		var opened []int
		undone := 0
		complete, err := EachThread(0, func(tid int) error {
			if len(opened) == 0 && undone < births {
				addThread(t)
			}
			opened = append(opened, tid)
			return nil
		}, func() { opened, undone = nil, undone+1 })
		if err != nil || complete != (births < maxScans) || undone == 0 || len(opened) == 0 {
			t.Errorf("%d births: got %v, %v after %d retries, with %d threads open", births, complete, err, undone, len(opened))
		}
	}
}

func TestEachThreadGivesUpSoonerIfScansAreSlow(t *testing.T) {
	scans, fresh := 0, true
	complete, err := EachThread(0, func(int) error {
		if fresh {
			scans, fresh = scans+1, false
			addThread(t)
			time.Sleep(scanPatience / minScans)
		}
		return nil
	}, func() { fresh = true })
	if err != nil || complete || scans != minScans {
		t.Errorf("got %v, %v after %d scans", complete, err, scans)
	}
}

func TestFailedStartLeavesNothingOpen(t *testing.T) {
	perftest.Unprivileged(t, func(t *testing.T) {
		lockThread(t)
		names := slices.Repeat([]string{"page-faults"}, 40)
		sets := []*Set{newSet(t, Process, names...), newSet(t, Thread, names...), newSet(t, Children, names...)}
		if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 32, Max: 32}); err != nil {
			t.Fatal(err)
		}
		for _, set := range sets {
			if err := set.Start(); !errors.Is(err, unix.EMFILE) || perftest.Descriptors(t) != 0 {
				t.Errorf("got %v with %d descriptors open", err, perftest.Descriptors(t))
			}
		}
	})
}

func TestRingDeliversRecordsAcrossItsEnd(t *testing.T) {
	lockThread(t)
	event := probe(t, "page-faults:u")
	attr := event.Attr(event.Encodings[0])
	// The 24 bytes of a record do not divide a page.
	attr.Sample, attr.Sample_type = 1, unix.PERF_SAMPLE_TID|unix.PERF_SAMPLE_PERIOD
	fd, err := Open(attr, ThisThread, AnyCPU, NoLeader)
	if err != nil {
		t.Fatal(err)
	}
	ring, err := MapRing(fd, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer ring.Close()

	const rounds, each = 200, 50
	samples := 0
	for range rounds {
		perftest.Fault(each)
		ring.Drain(func(r Record) {
			if r.Type != unix.PERF_RECORD_SAMPLE {
				return
			}
			samples++
			if tid, period := binary.NativeEndian.Uint32(r.Body[4:]), binary.NativeEndian.Uint64(r.Body[8:]); int(tid) != unix.Gettid() || period != 1 {
				t.Fatalf("sample %d is %x", samples, r.Body)
			}
		})
	}
	if samples < rounds*each || samples > rounds*each*11/10 {
		t.Errorf("got %d samples, want %d", samples, rounds*each)
	}
}
