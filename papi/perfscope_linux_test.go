package papi

import (
	"bufio"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"github.com/sdekit/sdekit/internal/perf/perftest"
)

func TestPerfThreadCountsOnlyItsGoroutine(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		var goroutines sync.WaitGroup
		for i := range 6 {
			run := openPerf(t, Thread, "task-clock", "page-faults", "minor-faults", "major-faults")
			planted := 300 * (i + 1)
			goroutines.Go(func() {
				for range 5 {
					values := run.measure(func() {
						perftest.Fault(planted / 2)
						runtime.Gosched()
						perftest.Fault(planted / 2)
					})
					wantBetween(t, "task-clock", values[0], 1e-6, 60)
					wantBetween(t, "faults", values[1], float64(planted), float64(planted+faultSlack))
					wantBetween(t, "minor faults", values[2], float64(planted), float64(planted+faultSlack))
					wantBetween(t, "major faults", values[3], 0, faultSlack)
					runtime.Gosched()
				}
			})
		}
		goroutines.Wait()
	})
}

func TestPerfThreadAllocatesNothing(t *testing.T) {
	run := openPerf(t, Thread, "task-clock", "page-faults", "context-switches")
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if n := testing.AllocsPerRun(100, func() { run.start(); run.read(); run.stop() }); n != 0 {
		t.Errorf("Start, Read and Stop allocate %v times", n)
	}
}

// startFaulter returns a running child, and what makes it fault n times and exit.
func startFaulter(t *testing.T, n int) (pid int, finish func()) {
	cmd := perftest.Faulter(n)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	finish = sync.OnceFunc(func() {
		input.Close()
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(finish)
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return cmd.Process.Pid, finish
}

func TestPerfPIDCountsAnotherProcess(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		pid, finish := startFaulter(t, 10000)
		run := openPerf(t, PID(pid), "page-faults")
		values := run.measure(func() {
			perftest.Fault(5000)
			finish()
		})
		wantBetween(t, "faults", values[0], 10000, 10000+4*faultSlack)

		if err := run.meter.Start(); err == nil {
			t.Error("started on a process that has exited")
		}
		if _, err := (perfComponent{}).Open(PID(pid), perfNames("page-faults")); err == nil {
			t.Error("opened on a process that has exited")
		}
	})
}

func TestPerfPIDNeedsTheRightToTrace(t *testing.T) {
	if !perftest.UnderRoot() {
		t.Skip("only root can start a process of another user")
	}
	perftest.Unprivileged(t, func(t *testing.T) {
		needPerf(t, "page-faults")
		wantPerfError(t, PID(os.Getppid()), "page-faults", ErrNotPermitted, "may not trace", "its owner")
	})
}

func TestPerfChildrenCountsCommandsAndTheirDescendants(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		executable, err := os.Open("/proc/self/exe")
		if err != nil {
			t.Fatal(err)
		}
		defer executable.Close()
		run := openPerf(t, Children, "page-faults:u")
		run.start()
		perftest.Fault(1000)
		wantBetween(t, "before any command", run.read()[0], 0, 0)

		// The kernel's own count also has the faults before exec and in kernel mode.
		for range 10 {
			cmd := exec.Command("/bin/sh", "-c", "/proc/self/fd/3; /proc/self/fd/3; true")
			cmd.Env, cmd.ExtraFiles = perftest.Faulter(1000).Env, []*os.File{executable}
			if err := cmd.Run(); err != nil {
				t.Fatal(err)
			}
			run.meter.Reset(run.values)
			all := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Minflt)
			wantBetween(t, "faults", run.values[0], max(2000, all-2*faultSlack), all+faultSlack)
		}
		run.stop()
	})
}
