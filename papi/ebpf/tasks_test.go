//go:build linux && (amd64 || arm64)

package ebpf

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
)

func TestSleepIsOffCPU(t *testing.T) {
	set := open(t, papi.Thread, "ebpf:::off-cpu", "ebpf:::run-queue-wait:SUM", "ebpf:::syscall-time{name=nanosleep}")
	for _, sleep := range []func(time.Duration){time.Sleep, sleepInKernel} {
		// A busy machine stretches a sleep, so the truth is what the clocks say.
		check(t, set.Start())
		began, used := time.Now(), threadTime()
		sleep(200 * time.Millisecond)
		sleepInKernel(time.Microsecond) // in case the return from that went unreported
		slept := time.Since(began) - (threadTime() - used)
		values, err := set.Stop()
		check(t, err)
		wantNear(t, values[0], slept.Seconds(), 0.05)
		wantBetween(t, values[1], 1e-9, values[0].Float()-0.19)
	}
	wantBetween(t, read(t, set)[2], 0.2, read(t, set)[0].Float()*1.05)
}

func TestCommandsSleepIsOffCPU(t *testing.T) {
	set, sleep := open(t, papi.Children, "ebpf:::off-cpu"), exec.Command(testenv.Tool(t, "sleep"), "0.2")
	began := time.Now()
	values := measure(t, set, func() { check(t, sleep.Run()) })
	wantBetween(t, values[0], 0.19, time.Since(began).Seconds())
}

func TestWaitBeforeStartIsLeftOut(t *testing.T) {
	older := open(t, papi.Process, "ebpf:::off-cpu")
	check(t, older.Start())
	cmd := command("caller", 0)
	finish := launch(t, cmd)
	set := open(t, papi.PID(cmd.Process.Pid), "ebpf:::off-cpu")
	time.Sleep(300 * time.Millisecond)
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", cmd.Process.Pid))
	check(t, err)
	began := time.Now()
	values := measure(t, set, finish)
	wantBetween(t, values[0], 1e-9, float64(len(threads)+1)*time.Since(began).Seconds())
}

func TestPlantedCalls(t *testing.T) {
	launch(t, command("neighbour", 0))
	events := []string{plantedCalls, "ebpf:::syscalls", "ebpf:::syscall-time{name=getpgid}", "ebpf:::syscalls{name=reboot}"}
	process, thread := open(t, papi.Process, events...), open(t, papi.Thread, events...)
	for range 2 {
		var ofThread []papi.Value
		began := time.Now()
		ofProcess := measure(t, process, func() {
			ofThread = measure(t, thread, func() {
				plantCalls(10_000)
				perftest.OnOwnThread(func() { plantCalls(500) })
			})
		})
		wantExactly(t, ofThread[0], 10_000)
		wantExactly(t, ofProcess[0], 10_500)
		wantBetween(t, ofThread[1], 10_000, 10_200)
		wantBetween(t, ofThread[2], 10_000*1e-9, time.Since(began).Seconds())
		wantExactly(t, ofProcess[3], 0)
		if ofProcess[2].Exact() {
			t.Error("the time in calls is exact, though other threads sleep in theirs")
		}
	}
}

func TestNeighbourIsNotCounted(t *testing.T) {
	neighbour := command("neighbour", 0)
	launch(t, neighbour)
	events := []string{plantedCalls, "ebpf:::voluntary-switches"}
	theirs := open(t, papi.PID(neighbour.Process.Pid), events...)
	check(t, theirs.Start())
	for _, scope := range []papi.Scope{papi.Process, papi.Thread, papi.Children} {
		values := measure(t, open(t, scope, events...), func() {
			check(t, theirs.Reset())
			for read(t, theirs)[1].Float() < 1000 {
				sleepInKernel(50 * time.Millisecond)
			}
		})
		wantBetween(t, read(t, theirs)[0], 100, 1e9)
		wantExactly(t, values[0], 0)
		if scope != papi.Process { // where the runtime's own threads switch
			wantBetween(t, values[1], 0, 500)
		}
	}
}

func TestOtherProcesses(t *testing.T) {
	needEBPF(t)
	t.Run("here", testOtherProcesses)
	t.Run("PID namespace", func(t *testing.T) {
		perftest.Rerun(t, &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}, func(t *testing.T) {
			if os.Getpid() != 1 {
				t.Fatal("this is not a new namespace")
			}
			testOtherProcesses(t)
			for _, scope := range []papi.Scope{papi.Process, papi.Thread} {
				wantExactly(t, measure(t, open(t, scope, plantedCalls), func() { plantCalls(10_000) })[0], 10_000)
			}
			TestCoroutineIsAnotherGoroutine(t)
		})
	})
}

func testOtherProcesses(t *testing.T) {
	older, newer := open(t, papi.Children, plantedCalls, "ebpf:::off-cpu"), open(t, papi.Children, plantedCalls)
	check(t, older.Start())
	first := command("parent", 1000)
	first.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID} // where it too is 1
	finishFirst := launch(t, first)
	byID := open(t, papi.PID(first.Process.Pid), plantedCalls)
	self := open(t, papi.Process, plantedCalls)
	for _, set := range []*papi.EventSet{newer, byID, self} {
		check(t, set.Start())
	}
	finishFirst()
	check(t, command("caller", 30).Run())
	plantCalls(4)

	wantExactly(t, read(t, older)[0], 2030)
	wantExactly(t, read(t, newer)[0], 30)
	wantExactly(t, read(t, byID)[0], 1000)
	wantExactly(t, read(t, self)[0], 4)
	wantRefusal(t, papi.PID(first.Process.Pid), plantedCalls, unix.ESRCH, "not running")
}

func TestSwitchesAgreeWithTheKernel(t *testing.T) {
	set := open(t, papi.Thread, "ebpf:::voluntary-switches", "ebpf:::forced-switches",
		"ebpf:::run-queue-wait:CNT", "ebpf:::run-queue-wait:SUM", "ebpf:::run-queue-wait:MIN", "ebpf:::run-queue-wait:MAX")
	type figures struct{ voluntary, forced, queued float64 }
	byKernel := func() (f figures) {
		var usage unix.Rusage
		check(t, unix.Getrusage(unix.RUSAGE_THREAD, &usage))
		text, err := os.ReadFile("/proc/thread-self/schedstat")
		check(t, err)
		var running float64
		_, err = fmt.Sscan(string(text), &running, &f.queued)
		check(t, err)
		return figures{float64(usage.Nvcsw), float64(usage.Nivcsw), f.queued / 1e9}
	}
	shareOneCPU(t)
	var inner [2]figures
	before := byKernel()
	values := measure(t, set, func() {
		inner[0] = byKernel()
		for range 20 {
			sleepInKernel(time.Millisecond)
		}
		for began := threadTime(); threadTime()-began < 60*time.Millisecond; {
		}
		inner[1] = byKernel()
	})
	after := byKernel()
	const slack = 3 // the kernel calls a switch voluntary even if a signal has cancelled the sleep
	wantBetween(t, values[0], max(inner[1].voluntary-inner[0].voluntary-slack, 10), after.voluntary-before.voluntary)
	wantBetween(t, values[1], max(inner[1].forced-inner[0].forced, 1), after.forced-before.forced+slack)
	count, total := values[0].Float()+values[1].Float(), values[3].Float()
	wantBetween(t, values[2], count-1, count)
	wantBetween(t, values[3], 0.9*(inner[1].queued-inner[0].queued), 1.1*(after.queued-before.queued))
	wantBetween(t, values[4], 0, total/count)
	wantBetween(t, values[5], total/count, 1.01*total)
}

// shareOneCPU makes the test's thread compete with a spinning one.
func shareOneCPU(t *testing.T) {
	var all, one unix.CPUSet
	check(t, unix.SchedGetaffinity(0, &all))
	for cpu := 0; one.Count() == 0; cpu++ {
		if all.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	procs := runtime.GOMAXPROCS(4)
	var done atomic.Bool
	var rival sync.WaitGroup
	confine := func(f func()) {
		runtime.LockOSThread()
		if err := unix.SchedSetaffinity(0, &one); err != nil {
			t.Error(err)
		}
		f()
	}
	rival.Go(func() {
		confine(func() {
			for !done.Load() {
			}
		})
	})
	confine(func() {})
	t.Cleanup(func() {
		done.Store(true)
		rival.Wait()
		check(t, unix.SchedSetaffinity(0, &all))
		runtime.UnlockOSThread()
		runtime.GOMAXPROCS(procs)
	})
}

// Among this many returns to a CPU, some kernels leave a few unreported.
func TestEveryWaitIsCounted(t *testing.T) {
	set := open(t, papi.Thread, "ebpf:::voluntary-switches", "ebpf:::forced-switches", "ebpf:::run-queue-wait:CNT")
	values := measure(t, set, func() {
		for began := time.Now(); time.Since(began) < time.Second; {
			sleepInKernel(time.Microsecond)
		}
	})
	switches := values[0].Float() + values[1].Float()
	if values[2].Marks() == papi.Incomplete {
		switches-- // the last return is made up for only at the next switch
	}
	wantBetween(t, values[2], switches, switches)
}

func TestOnlyWaitIsEveryQuantile(t *testing.T) {
	set := open(t, papi.Thread, "ebpf:::run-queue-wait:CNT", "ebpf:::run-queue-wait:SUM", "ebpf:::run-queue-wait:MED", "ebpf:::off-cpu")
	var single, empty int
	for try := 0; try < 5000 && (single < 50 || empty == 0); try++ {
		values := measure(t, set, func() {
			if try%2 == 0 {
				sleepInKernel(50 * time.Microsecond)
			}
		})
		if !values[0].Exact() || !values[3].Exact() {
			continue // the last return went unreported
		}
		switch values[0].Float() {
		case 0:
			empty++
			wantError(t, values[2].Err(), papi.ErrNoValue)
		case 1:
			single++
			wantBetween(t, values[2], 0.99*values[1].Float(), 1.01*values[1].Float())
			if values[2].Marks() != papi.Approximate {
				t.Fatalf("%v is not marked as approximate", values[2])
			}
		}
	}
	if single < 50 || empty == 0 {
		t.Errorf("%d exact intervals had one wait and %d none", single, empty)
	}
}

func TestBlockIO(t *testing.T) {
	const size = 4 << 20
	set := open(t, papi.Thread, "ebpf:::block-read-bytes", "ebpf:::block-write-bytes")
	file, err := os.Create(filepath.Join(t.TempDir(), "data"))
	check(t, err)
	defer file.Close()
	var system unix.Statfs_t
	if check(t, unix.Fstatfs(int(file.Fd()), &system)); system.Type == unix.TMPFS_MAGIC {
		testenv.Missing(t, "the temporary directory is not on a block device")
	}
	data := bytes.Repeat([]byte{1}, size) // a write from untouched memory faults, and dirties pages twice
	written := measure(t, set, func() {
		_, err := file.Write(data)
		check(t, err)
	})
	wantNear(t, written[1], size, 0.02)
	readAll := func() {
		_, err := file.ReadAt(data, 0)
		check(t, err)
	}
	wantBetween(t, measure(t, set, readAll)[0], 0, size/10) // it is cached
	check(t, file.Sync())
	check(t, unix.Fadvise(int(file.Fd()), 0, size, unix.FADV_DONTNEED))
	wantNear(t, measure(t, set, readAll)[0], size, 0.05)
}

func TestResetAndAccum(t *testing.T) {
	set := open(t, papi.Thread, plantedCalls, "ebpf:::run-queue-wait:CNT")
	values := measure(t, set, func() {
		plantCalls(7)
		for range 100 {
			sleepInKernel(20 * time.Microsecond)
		}
		totals, err := set.Accum(nil)
		check(t, err)
		wantBetween(t, totals[1], 50, 1000)
		plantCalls(5)
		totals, err = set.Accum(totals)
		check(t, err)
		wantExactly(t, totals[0], 12)
		plantCalls(3)
	})
	wantExactly(t, values[0], 3)
	wantBetween(t, values[1], 0, 20)
}

func TestBadCallsAndProcesses(t *testing.T) {
	wantRefusal(t, papi.Process, "ebpf:::syscalls{name=raed}", papi.ErrBadName, `no system call named "raed"`)
	wantRefusal(t, papi.Process, "ebpf:::syscalls{name=-}", papi.ErrBadName)
	wantRefusal(t, papi.PID(0), "ebpf:::off-cpu", papi.ErrScope, "not a process id")
}

func TestUnnamedCallMarksNamedOnes(t *testing.T) {
	values := measure(t, open(t, papi.Thread, plantedCalls, "ebpf:::syscalls"), func() { _, _, _ = unix.RawSyscall(callNumbers+400, 0, 0, 0) })
	if values[0].Marks() != papi.Incomplete || !values[1].Exact() || values[1].Float() < 1 {
		t.Errorf("got %v", values)
	}
}

func BenchmarkSystemCall(b *testing.B) {
	b.Run("off", func(b *testing.B) { plantCalls(b.N) })
	b.Run("counted", func(b *testing.B) {
		measure(b, open(b, papi.Thread, plantedCalls), func() {
			for b.Loop() {
				plantCalls(1)
			}
		})
	})
}
