package main

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
)

// findings returns each feature's status, cause and remedy, as one text.
func findings(t *testing.T, role string) map[string]string {
	out, _ := finish(t, program(t, self, role, "doctor", "--format=csv"), 0)
	found := map[string]string{}
	for _, r := range parseCSV(t, out) {
		found[r["feature"]] = r["status"] + ": " + r["cause"] + "; " + r["remedy"]
		if works := r["status"] == "ok"; works != (r["cause"] == "") || works != (r["remedy"] == "") {
			t.Errorf("got %v", r)
		}
	}
	return found
}

func TestDoctorNamesTheTrueCauses(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needEvent(t, "perf::page-faults")
		found, conditions := findings(t, "sdectl"), perf.ReadConditions()
		contains(t, found["CPU time"], "ok: ")
		contains(t, found["runtime shortcuts"], map[bool]string{true: "ok: ", false: "limited: "}[rt.Fast()])
		if conditions.NoPMU {
			contains(t, found["hardware counters"], "unsupported: ", "no PMU")
		}
		if conditions.Privileged || conditions.Paranoid < 2 {
			contains(t, found["page faults"], "ok: ")
			contains(t, found["scheduler events"], "ok: ")
		} else {
			contains(t, found["page faults"], "limited: user mode only", "perf_event_paranoid=1")
			contains(t, found["scheduler events"], "not permitted: ", "CAP_PERFMON")
		}
	})
}

func TestDoctorFindsASeccompFilter(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		found := findings(t, "filtered")
		for _, feature := range []string{"CPU time", "page faults", "scheduler events"} {
			contains(t, found[feature], "not permitted: ", "seccomp")
		}
		if hasEBPF() {
			contains(t, found["eBPF events"], "not permitted: ", "seccomp")
		}
		contains(t, found["Go runtime events"], "ok: ")
	})
}

// hasEBPF reports whether the eBPF component could work here, given privilege.
func hasEBPF() bool { return !errors.Is(papi.Events("ebpf:::off-cpu")[0].Err, papi.ErrUnsupported) }

func TestDoctorFindsMissingCapabilities(t *testing.T) {
	if !hasEBPF() {
		testenv.Missing(t, "this machine cannot run the eBPF component")
	}
	perftest.Unprivileged(t, func(t *testing.T) {
		found := findings(t, "sdectl")
		contains(t, found["eBPF events"], "not permitted: ", "CAP_BPF")
		contains(t, found["kernel events per goroutine"], "not permitted: ", "CAP_BPF", "papi.Thread")
	})
}

func TestDoctorFindsMissingBTF(t *testing.T) {
	needEvent(t, "ebpf:::off-cpu")
	perftest.WithTracefs(t, func(t *testing.T) { // for its private mounts
		contains(t, findings(t, "sdectl")["eBPF events"], "ok: ")
		if err := unix.Mount("empty", "/sys/kernel/btf", "tmpfs", 0, ""); err != nil {
			t.Fatal(err)
		}
		contains(t, findings(t, "sdectl")["eBPF events"], "unsupported: ", "no BTF")
	})
}

func TestDoctorFindsTracepoints(t *testing.T) {
	perftest.WithTracefs(t, func(t *testing.T) { contains(t, findings(t, "sdectl")["tracepoints"], "ok: ") })
}

func TestAFilterLeavesStatTheTimesAndListTheReasons(t *testing.T) {
	out, _ := finish(t, program(t, self, "filtered", "stat", "true"), 0)
	contains(t, out, "not permitted [1]", "\nelapsed ", "[1] a seccomp filter")
	out, _ = finish(t, program(t, self, "filtered", "list", "page-faults"), 0)
	contains(t, out, "not permitted [1]", "[1] a seccomp filter")
	if out, _ = finish(t, program(t, self, "filtered", "list", "--available", "--format=json", "perf::page-faults"), 0); out != "[]\n" {
		t.Errorf("got %s", out)
	}
}
