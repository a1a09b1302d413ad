package sampler

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
)

func needPerf(t *testing.T) {
	t.Helper()
	if err := papi.Events("perf::cpu-clock")[0].Err; err != nil {
		testenv.Missing(t, "%v", err)
	}
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("Go keeps no frame pointers here")
	}
}

// spin calls nothing, so it has no frame.
//
//go:noinline
//go:norace
func spin(steps int) (x uint64) {
	for range steps {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func three(work func(int), n int) { work(3 * n) }

//go:noinline
func one(work func(int), n int) { work(n) }

//go:noinline
func compute(n int) { runtime.KeepAlive(spin(n) == 0) }

// split has two new threads each use that much CPU time, three parts to one.
func split(each time.Duration) {
	var threads sync.WaitGroup
	for range 2 {
		threads.Go(func() {
			perftest.OnOwnThread(func() {
				for began := threadTime(); threadTime()-began < each; {
					three(compute, 2_000_000)
					one(compute, 2_000_000)
				}
			})
		})
	}
	threads.Wait()
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every kernel has this clock
	return time.Duration(now.Nano())
}

func (r reading) wantThreeToOne(t *testing.T, leaf string) {
	t.Helper()
	most, rest := r.sum(leaf+" three "), r.sum(leaf+" one ")
	r.wantShare(t, "three parts of four", most, most+rest, 75)
}

func TestCPUTimeBesideRuntimePprof(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needPerf(t)
		var theirs bytes.Buffer
		check(t, pprof.StartCPUProfile(&theirs))
		began, observed := stacks.Now(), 0.0
		r := sample(t, func() { split(400 * time.Millisecond) }, Rate("perf::cpu-clock", 2000), Observe(func(s Sample) {
			if frame, _ := s.Frames().Next(); strings.HasSuffix(frame.Function, ".spin") && s.Time > began && s.Time < stacks.Now() && s.Thread > 0 {
				observed += s.Weight
			}
		}))
		pprof.StopCPUProfile()
		r.wantThreeToOne(t, "^spin compute")
		spun := r.sum(`^(\(kernel\) )?spin `)
		if spun < 0.7e9 || math.Abs(observed*1e9-float64(spun)) > 1e3 || r.SampleType[0].Unit != "nanoseconds" {
			t.Errorf("0.8 s gave %d %s, and %v s observed", spun, r.SampleType[0].Unit, observed)
		}
		r.want(t, r.sum("^spin "), "^spin compute (three|one) ")
		r.want(t, 0, "spin", "thread=")
		if parse(t, &theirs).sum("^spin ") == 0 {
			t.Error("runtime/pprof saw nothing")
		}
		if fds, rings := perftest.Descriptors(t), perftest.Mappings(t); fds+rings > 0 {
			t.Errorf("%d events and %d rings are left", fds, rings)
		}
	})
}

func TestPageFaults(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needPerf(t)
		for _, source := range []Option{Every("perf::page-faults", 1), Every("perf::page-faults", 10)} {
			r := sample(t, func() {
				three(perftest.Fault, 500)
				one(perftest.Fault, 500)
			}, source)
			r.wantThreeToOne(t, `^\S+touch \S+Fault`)
			r.wantShare(t, "all", r.sum(`^\S+touch `), 2000, 100)
		}
	})
}

// During a burst the kernel lengthens the period, and the last one is never finished.
func TestRateWeighsNoMoreThanWasCounted(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needPerf(t)
		const faults = 20_000
		var s *Sampler
		var observed float64
		counted, err := papi.Measure(papi.Process, func() {
			s = start(t, Rate("perf::page-faults", 200), Observe(func(s Sample) { observed += s.Weight }))
			perftest.Fault(faults)
			check(t, s.Stop())
		}, "perf::page-faults")
		check(t, err)
		r := read(t, s)
		// Each path is rounded by itself.
		if total := r.sum(""); total < faults-int64(len(r.Sample)) || max(float64(total), observed) > counted[0].Float() {
			t.Errorf("%v faults weigh %v as observed, and %d in:\n%v", counted[0].Float(), observed, total, r)
		}
	})
}

func TestLostSamplesKeepTheTotal(t *testing.T) {
	needPerf(t)
	const faults = 40_000
	held := make(chan struct{})
	s := start(t, Every("perf::page-faults", 1), Observe(func(Sample) { <-held }))
	for range 10 {
		recurse(50, func() { perftest.Fault(faults / 10) })
	}
	close(held)
	read(t, s) // older kernels report a loss only with the next sample that fits
	perftest.Fault(1)
	check(t, s.Stop())
	r := read(t, s)
	seen, lost := r.sum(`^\S+touch .*recurse`), r.sum(`^\(lost samples\) $`)
	if lost == 0 || seen > faults || seen+lost+r.sum(`^\(unsampled\) $`) < faults {
		t.Errorf("of %d faults, %d were sampled and %d lost", faults, seen, lost)
	}
	r.wantComment(t, "lost")
}

func TestKernelTimeAndTruncatedStacks(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needPerf(t)
		zeros, err := os.Open("/dev/zero")
		check(t, err)
		defer zeros.Close()
		block := make([]byte, 4<<20)
		repeat := func(work func()) {
			for began := threadTime(); threadTime()-began < 100*time.Millisecond; {
				work()
			}
		}
		r := sample(t, func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			// Unlike Read, this costs no user time under the race detector. It cannot fail.
			repeat(func() {
				_, _, _ = unix.Syscall(unix.SYS_READ, zeros.Fd(), uintptr(unsafe.Pointer(&block[0])), uintptr(len(block)))
			})
			recurse(10_000, func() { repeat(func() { compute(1_000_000) }) })
		}, Rate("perf::task-clock", 1000))
		kernel := `^\(unsampled kernel time\) $`
		if conditions := perf.ReadConditions(); conditions.Privileged || conditions.Paranoid < 2 {
			kernel = `^\(kernel\) .*Syscall6 .*TestKernelTime`
		}
		for _, pattern := range []string{kernel, `^spin .* recurse \(truncated\) $`} {
			if got := r.sum(pattern); got < 80e6 {
				t.Errorf("%s has %d ns of 100 ms in:\n%v", pattern, got, r)
			}
		}
	})
}

func TestCPUTimeWithoutPerfEvents(t *testing.T) {
	defer func(real func(perf.Event) (perf.Event, error)) { probe = real }(probe)
	probe = func(e perf.Event) (perf.Event, error) {
		return e, &perf.Error{Err: perf.ErrNotPermitted, Reason: "planted"}
	}
	s := start(t, Rate("perf::cpu-clock", 1000))
	split(100 * time.Millisecond)
	first := read(t, s).sum("^spin compute ")
	split(100 * time.Millisecond)
	for _, second := range []Option{Rate("perf::task-clock", 1000), Every("perf::page-faults", 1)} {
		if _, err := Start(second); !errors.Is(err, papi.ErrNotPermitted) {
			t.Errorf("got %v", err)
		}
	}
	check(t, s.Stop())
	r := read(t, s)
	if both := r.sum("^spin compute "); first == 0 || both <= first || r.sum("") < 0.4e9 {
		t.Errorf("0.2 s and 0.4 s gave %d and %d ns in:\n%v", first, both, r)
	}
	r.wantComment(t, "runtime/pprof")
	r.wantComment(t, "planted")
}

func TestRateAboveTheKernelsIsRefused(t *testing.T) {
	needPerf(t)
	for _, source := range []Option{Rate("perf::cpu-clock", 2e9), Every("perf::cpu-clock", 1)} {
		if _, err := Start(source); !errors.Is(err, papi.ErrBadName) || !strings.Contains(fmt.Sprint(err), "samples a second") {
			t.Errorf("got %v", err)
		}
	}
}

func TestPMUCycles(t *testing.T) {
	perftest.NeedPMU(t)
	needPerf(t)
	perftest.AsEachUser(t, func(t *testing.T) {
		for _, source := range []Option{Every("PAPI_TOT_CYC", 200_003), Rate("perf::cycles", 4000)} {
			r := sample(t, func() {
				for range 4 {
					three(compute, 2_000_000)
					one(compute, 2_000_000)
				}
			}, source)
			r.wantThreeToOne(t, "^spin compute")
			if spun := r.sum("^spin "); spun < 32_000_000 {
				t.Errorf("32 million steps took %d cycles in:\n%v", spun, r)
			}
		}
	})
}
