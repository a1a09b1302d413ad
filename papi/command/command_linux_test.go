package command_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"testing"
	"time"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/command"
)

const planted = 10_000

var faults = []string{"perf::page-faults"}

func needPerf(t *testing.T) {
	t.Helper()
	if _, err := papi.Measure(papi.Children, func() {}, faults...); err != nil {
		testenv.Missing(t, "%v", err)
	}
}

func checkPlanted(t *testing.T, got float64) {
	t.Helper()
	if !(got > 0.95*planted && got < 1.05*planted) {
		t.Errorf("counted %v page faults, want about %d", got, planted)
	}
}

func TestEachRunIsCountedApart(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needPerf(t)
		runs := 0
		result, err := command.Measure(func() *exec.Cmd {
			runs++
			return perftest.Faulter(runs * planted)
		}, command.Options{Events: faults, Repeat: 3})
		if err != nil || len(result.Runs) != 3 {
			t.Fatal(result, err)
		}
		checkPlanted(t, result.Runs[2].Values[0].Float()-result.Runs[1].Values[0].Float())
		checkPlanted(t, result.Summary().Events[0].StdDev)
		if n := perftest.Descriptors(t); n != 0 {
			t.Errorf("%d events are still open", n)
		}
	})
}

// startFaulter starts a process that faults and exits once release is closed.
func startFaulter(t *testing.T) (pid int, release io.Closer) {
	t.Helper()
	cmd := perftest.Faulter(planted)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		in.Close()
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
	})
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return cmd.Process.Pid, in
}

func TestIntervalsCoverAWatchUntilTheProcessExits(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needPerf(t)
		pid, release := startFaulter(t)
		var total float64
		var end time.Duration
		result, err := command.Watch(t.Context(), command.Options{
			PID: pid, Events: faults, Interval: 2 * time.Millisecond,
			OnInterval: func(i command.Interval) error {
				if i.Start != end || i.End <= i.Start {
					t.Errorf("%v to %v follows %v", i.Start, i.End, end)
				}
				total, end = total+i.Values[0].Float(), i.End
				release.Close()
				return nil
			},
		})
		if err != nil || result.Runs[0].Elapsed != end {
			t.Fatalf("the intervals end at %v; got %v, %v", end, result, err)
		}
		checkPlanted(t, total)
	})
}

func TestAWatchEndsWithItsContext(t *testing.T) {
	needPerf(t)
	pid, _ := startFaulter(t)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	result, err := command.Watch(ctx, command.Options{PID: pid, Events: faults})
	if err != nil || !(result.Runs[0].Values[0].Float() < planted/10) {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestAFailedReportEndsTheIntervalsAndNotTheCommand(t *testing.T) {
	needPerf(t)
	failure, calls, sleep := errors.New("disk full"), 0, testenv.Tool(t, "sleep")
	result, err := command.Measure(func() *exec.Cmd { return exec.Command(sleep, "0.05") }, command.Options{
		Interval:   time.Millisecond,
		OnInterval: func(command.Interval) error { calls++; return failure },
	})
	if !errors.Is(err, failure) || calls != 1 || !result.Runs[0].State.Success() {
		t.Errorf("got %v, %v after %d calls", result, err, calls)
	}
}
