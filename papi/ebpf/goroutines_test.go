//go:build linux && (amd64 || arm64)

package ebpf

import (
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

const (
	faults  = "perf::page-faults"
	cpuTime = "perf::task-clock"
)

// wantFaults allows 3%, and under the race detector its own faults too.
func wantFaults(t *testing.T, v papi.Value, planted float64) {
	t.Helper()
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		wantBetween(t, v, planted, 1.03*planted+500)
	} else {
		wantNear(t, v, planted, 0.03)
	}
}

func onNewGoroutine(work func()) {
	var one sync.WaitGroup
	one.Go(work)
	one.Wait()
}

// moveThread gets the calling goroutine onto another thread, by handing its own
// to one that locks it.
func moveThread() {
	for from := unix.Gettid(); unix.Gettid() == from; {
		locked, moved := make(chan struct{}), make(chan struct{})
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			close(locked)
			<-moved
		}()
		<-locked
		defer close(moved)
	}
}

// lastStepper has, for each thread, the call of timeSteps that last read its clock.
var lastStepper sync.Map

// timeSteps returns the CPU time of n steps without locking the goroutine. They
// are so short that few lose their thread meanwhile, and those count as average.
func timeSteps(n int, step func()) time.Duration {
	var total, timed time.Duration
	look := func() (thread int, clock time.Duration, undisturbed bool) {
		thread = unix.Gettid()
		before, _ := lastStepper.Swap(thread, &total)
		clock = threadTime()
		if after, _ := lastStepper.Load(thread); after == &total && unix.Gettid() == thread {
			return thread, clock, before == &total
		}
		return 0, 0, false
	}
	from, began, _ := look()
	for range n {
		step()
		thread, now, undisturbed := look()
		if undisturbed && thread == from {
			total, timed = total+now-began, timed+1
		}
		from, began = thread, now
	}
	return total * time.Duration(n) / max(timed, 1)
}

// stolenTime is what a hypervisor has taken from all CPUs, in seconds. Unlike a
// thread's own clock, task-clock includes it.
func stolenTime(t *testing.T) float64 {
	const column, ticksPerSecond = 8, 100
	text, err := os.ReadFile("/proc/stat")
	check(t, err)
	ticks, err := strconv.ParseFloat(strings.Fields(string(text))[column], 64)
	check(t, err)
	return ticks / ticksPerSecond
}

func compute() {
	for began := time.Now(); time.Since(began) < 400*time.Microsecond; {
		descend(20)
	}
}

// descend grows the stack, and gives the runtime prologues to preempt in.
//
//go:noinline
func descend(depth int) byte {
	var frame [256]byte
	if depth > 0 {
		frame[depth%len(frame)] = descend(depth - 1)
	}
	return frame[0]
}

func TestSixGoroutines(t *testing.T) {
	needEBPF(t)
	const rounds = 8
	stolen := stolenTime(t)
	var group sync.WaitGroup
	for i := range 6 {
		set := open(t, papi.Goroutine, faults, cpuTime, "perf::context-switches")
		group.Go(func() {
			planted, used := rounds*400*(i+5), time.Duration(0) // the runtime adds up to a few hundred faults
			values := measure(t, set, func() {
				for range rounds {
					used += timeSteps(10*(8-i), compute)
					used += timeSteps(planted/rounds/100, func() { perftest.Fault(100) })
					time.Sleep(2 * time.Millisecond)
					sleepInKernel(2 * time.Millisecond)
					moveThread()
				}
			})
			wantFaults(t, values[0], float64(planted))
			t.Logf("%s: %v against %v", cpuTime, values[1], used)
			wantBetween(t, values[1], 0.9*used.Seconds(), 1.1*used.Seconds()+stolenTime(t)-stolen)
			wantBetween(t, values[2], rounds/2, 10_000)
			if !values[0].Exact() {
				t.Errorf("%v is marked", values[0])
			}
		})
	}
	group.Wait()
}

func TestStrippedBinary(t *testing.T) {
	needEBPF(t)
	program := filepath.Join(t.TempDir(), "stripped")
	output, err := exec.Command(testenv.Tool(t, "go"), "build", "-ldflags=-s -w", "-o", program, "./testdata/stripped").CombinedOutput()
	if err == nil {
		output, err = exec.Command(program).CombinedOutput()
	}
	if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// A goroutine that is preempted in a prologue does not pass through mcall.
func TestPreemptedGoroutineLosesNothing(t *testing.T) {
	set := open(t, papi.Goroutine, faults)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4)) // so that the thread it leaves may stay idle
	var done atomic.Bool
	var stopper sync.WaitGroup
	stopper.Go(func() {
		for !done.Load() {
			runtime.ReadMemStats(new(runtime.MemStats)) // it stops the world
			time.Sleep(50 * time.Microsecond)
		}
	})
	defer stopper.Wait()
	defer done.Store(true)
	check(t, set.Start())
	for round := 1; round <= 1500 && !t.Failed(); round++ {
		perftest.Fault(10)
		for range 500 {
			descend(20)
		}
		wantBetween(t, read(t, set)[0], float64(10*round), 1e9)
	}
}

func TestCoroutineIsAnotherGoroutine(t *testing.T) {
	next, stop := iter.Pull(func(yield func(int) bool) {
		for perftest.Fault(1000); yield(0); {
			perftest.Fault(1000)
		}
	})
	defer stop()
	values := measure(t, open(t, papi.Goroutine, faults), func() {
		for range 4 {
			next()
			perftest.Fault(1000)
		}
	})
	wantFaults(t, values[0], 4000)
}

func TestExitedGoroutineKeepsItsCounts(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so the next goroutine gets its g
	set, next := open(t, papi.Goroutine, faults), open(t, papi.Goroutine, faults)
	onNewGoroutine(func() {
		check(t, set.Start())
		perftest.Fault(3000)
	})
	for range 5 {
		onNewGoroutine(func() { wantFaults(t, measure(t, next, func() { perftest.Fault(2000) })[0], 2000) })
	}
	values, err := set.Stop()
	check(t, err)
	wantFaults(t, values[0], 3000)
}

func TestAttachedGoroutines(t *testing.T) {
	if !rt.Enabled {
		t.Skip("sde is compiled out")
	}
	set := open(t, papi.Goroutine, faults)
	var earlier sde.Parent
	for range 2 {
		values := measure(t, set, func() {
			parent, stale := sde.Capture(), earlier
			earlier = parent
			var children sync.WaitGroup
			for range 3 {
				children.Go(func() {
					perftest.Fault(700)
					attachment := parent.Attach()
					again := parent.Attach()
					perftest.Fault(1000)
					again.End()
					moveThread()
					perftest.Fault(1000)
					attachment.End()
					attachment.End()
					defer stale.Attach().End()
					perftest.Fault(700)
				})
			}
			defer parent.Attach().End()
			perftest.Fault(4000)
			children.Wait()
		})
		wantFaults(t, values[0], 10_000)
		if !values[0].Exact() {
			t.Errorf("%v is marked", values[0])
		}
	}
}

func TestTooManyGoroutines(t *testing.T) {
	if !rt.Enabled {
		t.Skip("sde is compiled out")
	}
	set, extra := open(t, papi.Goroutine, faults), open(t, papi.Goroutine, faults)
	values := measure(t, set, func() {
		parent := sde.Capture()
		for range sharedTracker.value.records {
			onNewGoroutine(func() { parent.Attach() })
		}
		onNewGoroutine(func() {
			if err := extra.Start(); err == nil || !strings.Contains(err.Error(), "limit") {
				t.Errorf("one goroutine too many gave %v", err)
			}
		})
	})
	if values[0].Marks() != papi.Incomplete {
		t.Errorf("%v is not marked as incomplete", values[0])
	}
	wantFaults(t, measure(t, extra, func() { perftest.Fault(2000) })[0], 2000)
}

func TestReadDuringAnotherGoroutinesTurnIsMarked(t *testing.T) {
	set := open(t, papi.Goroutine, faults)
	var pipe [2]int
	check(t, unix.Pipe(pipe[:]))
	defer unix.Close(pipe[0])
	started, parked := make(chan struct{}), make(chan struct{})
	defer close(parked)
	go func() {
		check(t, set.Start())
		perftest.Fault(3000)
		close(started)
		_, _ = unix.Read(pipe[0], make([]byte, 1)) // a system call does not end a turn
		<-parked
	}()
	await := func(marks papi.Mark) papi.Value {
		for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if v := read(t, set)[0]; v.Marks() == marks {
				return v
			}
		}
		t.Fatalf("the marks never were %q", marks)
		return papi.Value{}
	}
	<-started
	await(papi.Incomplete)
	check(t, unix.Close(pipe[1]))
	wantFaults(t, await(0), 3000)
}

func TestNestedSetsAndReset(t *testing.T) {
	outer, inner := open(t, papi.Goroutine, faults), open(t, papi.Goroutine, "perf::minor-faults", "perf::major-faults")
	values := measure(t, outer, func() {
		perftest.Fault(500)
		check(t, outer.Reset())
		values := measure(t, inner, func() { perftest.Fault(2000) })
		wantFaults(t, values[0], 2000)
		wantBetween(t, values[1], 0, 50)
		moveThread()
		perftest.Fault(1000)
	})
	wantFaults(t, values[0], 3000)
}

func TestRegions(t *testing.T) {
	needEBPF(t)
	if !rt.Enabled {
		t.Skip("sde is compiled out")
	}
	library := sde.NewLibrary(t.Name())
	defer library.Close()
	small, large := library.Region("small"), library.Region("large")
	watch, err := papi.WatchRegions([]string{faults})
	check(t, err)
	var group sync.WaitGroup
	for range 3 {
		for region, n := range map[*sde.Region]int{small: 1000, large: 2000} {
			group.Go(func() {
				for range 3 {
					span := region.Begin()
					perftest.Fault(n / 2)
					moveThread()
					perftest.Fault(n / 2)
					span.End()
					perftest.Fault(300)
				}
			})
		}
	}
	group.Wait()
	report := watch.Stop()
	for name, want := range map[string]float64{"small": 9000, "large": 18_000} {
		totals, found := report.Find(t.Name() + "::" + name)
		if !found {
			t.Fatalf("%s is not in %v", name, report)
		}
		wantFaults(t, totals.Events[0], want)
	}
	if loaded := loadedBy(os.Getpid()); len(loaded) > 0 {
		t.Errorf("%v are loaded after Stop", loaded)
	}
}

func TestEventsThatGoroutinesLack(t *testing.T) {
	wantRefusal(t, papi.Goroutine, "perf::cpu-migrations", papi.ErrScope, "papi.Thread")
	wantRefusal(t, papi.Goroutine, "perf::page-faults:u", papi.ErrScope, "both user and kernel")
	wantRefusal(t, papi.Goroutine, "perf::page-fualts", papi.ErrUnknownEvent, faults)
}

func BenchmarkGoroutineSwitch(b *testing.B) {
	roundTrips := func(b *testing.B, partner func(loop func())) {
		there, back := make(chan struct{}), make(chan struct{})
		go partner(func() {
			for range there {
				back <- struct{}{}
			}
		})
		for b.Loop() {
			there <- struct{}{}
			<-back
		}
		close(there)
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(2*b.N), "ns/switch")
	}
	plain := func(loop func()) { loop() }
	b.Run("off", func(b *testing.B) { roundTrips(b, plain) })
	b.Run("others counted", func(b *testing.B) {
		open(b, papi.Goroutine, cpuTime)
		roundTrips(b, plain)
	})
	b.Run("counted", func(b *testing.B) {
		measure(b, open(b, papi.Goroutine, cpuTime), func() {
			parent := sde.Capture()
			roundTrips(b, func(loop func()) {
				defer parent.Attach().End()
				loop()
			})
		})
	})
}

func BenchmarkStartStop(b *testing.B) {
	for scope, events := range everything {
		b.Run(scope.String(), func(b *testing.B) {
			set := open(b, scope, events)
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
