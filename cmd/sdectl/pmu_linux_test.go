//go:build amd64 || arm64

package main

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/sdekit/sdekit/internal/perf/perftest"
)

func init() { roles["spin"] = func() { perftest.Execute(uint64(argument())) } }

func TestInstructionsAgreeWithPerf(t *testing.T) {
	perftest.NeedPMU(t)
	if cores, _ := filepath.Glob("/sys/bus/event_source/devices/*/cpus"); len(cores) > 1 {
		t.Skip("perf reports each kind of core apart")
	}
	perftest.AsEachUser(t, func(t *testing.T) { checkAgainstPerf(t, "instructions:u", "spin 500000000") })
}

func TestPMUCountsACommandsInstructions(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	const planted = 500_000_000
	count := func(instructions int) float64 {
		return csvOf(t, "stat", "-e", "perf::instructions:u", self, "spin", strconv.Itoa(instructions))[0].number(t, "value")
	}
	within(t, count(planted)-count(0), planted, 0.01)
}
