package papi

import (
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/internal/perf/perftest"
)

func newPerfSet(t testing.TB, scope Scope, events ...string) *EventSet {
	t.Helper()
	needPerf(t, "page-faults")
	set, err := NewEventSet(scope, events...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { set.Close() })
	return set
}

// wantOverflows checks that work calls the handler while the set runs, and that
// every multiple of the threshold is reported in the end.
func wantOverflows(t *testing.T, scope Scope, event string, threshold int64, work func()) {
	t.Helper()
	set := newPerfSet(t, scope, event)
	var crossed atomic.Int64
	if err := set.OnOverflow(event, threshold, func(o Overflow) { crossed.Add(o.Crossed) }); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		crossed.Store(0)
		if err := set.Start(); err != nil {
			t.Fatal(err)
		}
		work()
		for deadline := time.Now().Add(20 * time.Second); crossed.Load() == 0 && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		early := crossed.Load()
		values, err := set.Stop()
		if err != nil {
			t.Fatal(err)
		}
		if count, _ := values[0].Int(); early == 0 || crossed.Load() != count/threshold {
			t.Errorf("%v: %d multiples of %d in %d, %d of them before Stop", scope, crossed.Load(), threshold, count, early)
		}
	}
}

func TestPerfSetOverflows(t *testing.T) {
	for _, scope := range []Scope{Thread, Process} {
		for _, threshold := range []int64{1, 300} {
			wantOverflows(t, scope, "perf::page-faults", threshold, func() { perftest.Fault(3000) })
		}
	}
}

func TestPerfSetSuggestsNames(t *testing.T) {
	for wrong, right := range map[string]string{"perf::page-fautls": "perf::page-faults", "PAPI_TOT_INZ": "PAPI_TOT_INS"} {
		if _, err := NewEventSet(Process, wrong); err == nil || !strings.Contains(err.Error(), right) {
			t.Errorf("%s: got %v, want a mention of %s", wrong, err, right)
		}
	}
}

const perfGroup = "perf::task-clock,perf::page-faults,perf::minor-faults,perf::major-faults"

func TestPerfSetReadAllocatesNothing(t *testing.T) {
	for _, scope := range []Scope{Thread, Process} {
		set := newPerfSet(t, scope, perfGroup)
		if err := set.Start(); err != nil {
			t.Fatal(err)
		}
		var values []Value
		if n := testing.AllocsPerRun(100, func() { values, _ = set.Read(values[:0]) }); n != 0 || values[0].Err() != nil {
			t.Errorf("%v: reading %v allocates %v times", scope, values, n)
		}
		set.Close()
	}
}

// openRawGroup returns the leader of perfGroup's events on the calling thread.
func openRawGroup(b *testing.B) int {
	leader := perf.NoLeader
	for _, name := range SplitList(perfGroup) {
		event, _ := perf.Resolve(strings.TrimPrefix(name, "perf::"))
		event, _ = event.Probe()
		attr := event.Attr(event.Encodings[0])
		attr.Read_format = unix.PERF_FORMAT_GROUP | unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING
		fd, err := perf.Open(attr, perf.ThisThread, perf.AnyCPU, leader)
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { unix.Close(fd) })
		if leader == perf.NoLeader {
			leader = fd
		}
	}
	return leader
}

// BenchmarkPerfThreadRead alternates batches of reads through a set with batches
// of bare system calls, and reports the medians.
func BenchmarkPerfThreadRead(b *testing.B) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	set := newPerfSet(b, Thread, perfGroup)
	defer set.Close()
	if err := set.Start(); err != nil {
		b.Fatal(err)
	}
	fd := openRawGroup(b)

	var values []Value
	var buffer [64]byte
	readers := map[string]func(){
		"set-ns":  func() { values, _ = set.Read(values[:0]) },
		"read-ns": func() { _, _ = unix.Read(fd, buffer[:]) },
		"raw-ns": func() {
			_, _, _ = unix.RawSyscall(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(&buffer)), uintptr(len(buffer)))
		},
	}
	const batch = 200
	times := map[string][]time.Duration{}
	for b.Loop() {
		for unit, read := range readers {
			begin := time.Now()
			for range batch {
				read()
			}
			times[unit] = append(times[unit], time.Since(begin))
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, batches := range times {
		slices.Sort(batches)
		b.ReportMetric(float64(batches[len(batches)/2])/batch, unit)
	}
}

func BenchmarkPerfStartStop(b *testing.B) {
	for _, scope := range []Scope{Thread, Process} {
		b.Run(scope.String(), func(b *testing.B) {
			set := newPerfSet(b, scope, perfGroup)
			for b.Loop() {
				if err := set.Start(); err != nil {
					b.Fatal(err)
				}
				if _, err := set.Stop(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
