//go:build linux && (amd64 || arm64)

package ebpf

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/papi"
)

func TestPMUGoroutines(t *testing.T) {
	perftest.NeedPMU(t)
	needEBPF(t)
	launch(t, command("neighbour", 0))
	const rounds = 4
	var group sync.WaitGroup
	for i := range 6 {
		set := open(t, papi.Goroutine, "perf::instructions:u", "PAPI_TOT_INS", faults)
		group.Go(func() {
			planted := uint64(20_000_000 * (i + 1))
			values := measure(t, set, func() {
				for range rounds {
					perftest.Execute(planted / rounds)
					perftest.Fault(500)
					time.Sleep(time.Millisecond)
					sleepInKernel(time.Millisecond)
					moveThread()
				}
			})
			wantNear(t, values[0], float64(planted), 0.005)
			wantBetween(t, values[1], values[0].Float()+100_000, 3*float64(planted))
			wantNear(t, values[2], rounds*500, 0.03)
			if values[0].Marks() != papi.UserOnly || !values[1].Exact() {
				t.Errorf("got %v, want only the first marked", values)
			}
		})
	}
	group.Wait()
}

func TestPMUGoroutineMultiplexing(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	// Instructions and cycles are equal here, and each spelling is a counter of its own.
	events := []string{"perf::instructions:u", "perf::r8:u", "perf::cycles:u", "perf::r11:u", "perf::instructions", "perf::r8", "perf::cycles", "perf::r11"}
	set := open(t, papi.Goroutine, events...)
	const planted = 400_000_000
	values := measure(t, set, func() { perftest.Execute(planted) })
	scaled := 0
	for _, v := range values {
		wantNear(t, v, planted, 0.02)
		if v.Marks()&papi.Scaled != 0 {
			scaled++
		}
	}
	if scaled == 0 {
		t.Errorf("none of %v is scaled", values)
	}
	wantRefusal(t, papi.Goroutine, "perf::cycles:k", papi.ErrScope, fmt.Sprint(maxCounters, " different"))
	check(t, set.Close())
	if n := perftest.Descriptors(t); n != 0 {
		t.Errorf("%d events are still open", n)
	}
}

// The emulated machine also has another architecture and an older kernel.
func TestPMUMachineRunsOtherTests(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	t.Run("goroutines", TestSixGoroutines)
	t.Run("sleep", TestSleepIsOffCPU)
	t.Run("calls", TestPlantedCalls)
	t.Run("processes", TestOtherProcesses)
}
