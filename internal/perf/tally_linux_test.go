package perf

import (
	"os"
	"runtime"
	"testing"

	"github.com/sdekit/sdekit/internal/perf/perftest"
)

func TestCPUsShareOutAThreadsTime(t *testing.T) {
	for want, cpus := range map[float64][]Count{
		0:    {{7, 1010, 300}, {3, 1000, 705}},
		0.75: {{7, 1010, 200}, {3, 1000, 50}},
		1:    {{0, 1010, 0}, {0, 1000, 0}},
	} {
		var total tally
		total.addThread([]int{0, 1}, func(fd int) tally { return tally{Count: cpus[fd]} })
		if got := total.uncounted(); got != want {
			t.Errorf("%v: %v of the time is uncounted, want %v", cpus, got, want)
		}
	}
}

// A software event always has a counter, so here it stands in for a hardware
// event that has, while threads start, change CPUs and exit.
func TestSamplingThatAlwaysHasACounterIsNotScaled(t *testing.T) {
	event := probe(t, "page-faults")
	event.nature = hardware
	for _, target := range []Target{Process, Children, PID(os.Getpid())} {
		stream, err := Sample(target, event, Cadence{Period: 1009}, new(journal))
		if err != nil {
			t.Fatal(err)
		}
		for range 4 {
			perftest.OnOwnThread(func() {
				perftest.Fault(500)
				runtime.Gosched()
			})
			if err := perftest.Faulter(500).Run(); err != nil {
				t.Error(err)
			}
		}
		if running, stopped := stream.Flush(), stream.Close(); running.Uncounted+stopped.Uncounted != 0 {
			t.Errorf("%v: got %+v and then %+v", target, running, stopped)
		}
	}
}
