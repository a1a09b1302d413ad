package perftest

import (
	"os"
	"path/filepath"
	"testing"
)

func emulated() bool { return os.Getenv("SDEKIT_EMULATED_PMU") != "" }

// NeedEmulatedPMU skips the test except on the machine that .ci/emulated-pmu
// boots, whose counts are repeatable and whose PMU has six general counters.
func NeedEmulatedPMU(t testing.TB) {
	t.Helper()
	if !emulated() {
		t.Skip("this test needs a known PMU; .ci/emulated-pmu runs it")
	}
}

// NeedPMU skips the test on a machine without hardware counters.
func NeedPMU(t testing.TB) {
	t.Helper()
	intelOrAMD, _ := filepath.Glob("/sys/bus/event_source/devices/cpu*")
	arm, _ := filepath.Glob("/sys/bus/event_source/devices/*/cpus")
	if len(intelOrAMD)+len(arm) == 0 && !emulated() {
		t.Skip("this machine has no PMU; .ci/emulated-pmu runs this test")
	}
}
