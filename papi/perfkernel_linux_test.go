package papi

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
)

func TestPerfTracepoints(t *testing.T) {
	perftest.WithTracefs(t, func(t *testing.T) {
		const calls, switches = "syscalls:sys_enter_getppid", "sched:sched_switch"
		needPerf(t, calls)
		if strconv.IntSize == 32 {
			wantPerfError(t, Thread, calls, ErrUnsupported, "32-bit program")
			return
		}
		for _, scope := range []Scope{Thread, Process} {
			values := openPerf(t, scope, calls, switches).measure(func() {
				for range 10000 {
					unix.Getppid()
				}
				blockOften(20)
			})
			wantBetween(t, calls, values[0], 10000, 10000)
			wantBetween(t, switches, values[1], 20, 10000)
		}
		wantPerfError(t, Thread, "sched:sched_swatch", ErrUnknownEvent)
		if !slices.ContainsFunc(perfComponent{}.Events(), func(e Event) bool { return e.Name == "perf::"+switches && e.Err == nil }) {
			t.Errorf("%s is not listed as available", switches)
		}

		// Without capabilities, root can still read tracefs, as its owner.
		runtime.LockOSThread()
		if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0]); err != nil {
			t.Fatal(err)
		}
		if !seesKernelMode() {
			wantPerfError(t, Thread, switches, ErrNotPermitted, "perf_event_paranoid=1")
		}
	})
}

func TestPerfEventOfAnotherPMU(t *testing.T) {
	if _, err := os.Stat("/sys/bus/event_source/devices/msr/events/tsc"); err != nil {
		t.Skip("this machine has no msr PMU")
	}
	perftest.AsEachUser(t, func(t *testing.T) {
		needPerf(t, "page-faults")
		if !seesKernelMode() {
			wantPerfError(t, Thread, "msr/tsc/", ErrNotPermitted, "kernel mode")
			return
		}
		values := openPerf(t, Thread, "msr/tsc/", "task-clock").measure(func() { perftest.Fault(5000) })
		wantBetween(t, "ticks of 0.3 to 10 GHz", values[0], 3e8*values[1].Float(), 1e10*values[1].Float())
		wantPerfError(t, Thread, "msr/tsc/u", ErrUnsupported, "modifier")
	})
}

func TestPerfChildrenAgreesWithPerfStat(t *testing.T) {
	tool := testenv.Tool(t, "perf")
	run := openPerf(t, Children, "page-faults:u")
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ours := run.measure(func() {
		if err := perftest.Faulter(20000).Run(); err != nil {
			t.Fatal(err)
		}
	})[0]

	report := filepath.Join(t.TempDir(), "stat")
	cmd := perftest.Faulter(20000)
	cmd.Path, cmd.Args = tool, []string{tool, "stat", "-x,", "-o", report, "-e", "page-faults:u", executable}
	if output, err := cmd.CombinedOutput(); err != nil {
		testenv.Missing(t, "perf stat does not work: %v: %s", err, output)
	}
	text, _ := os.ReadFile(report)
	before, _, _ := strings.Cut(string(text), ",,page-faults")
	theirs, err := strconv.ParseFloat(before[strings.LastIndex(before, "\n")+1:], 64)
	if err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	t.Logf("%v against %v", ours, theirs)
	wantBetween(t, "faults", ours, 0.98*theirs, 1.02*theirs)
}
