package main

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
)

func within(t *testing.T, got, want, share float64) {
	t.Helper()
	if t.Logf("%.0f against %.0f", got, want); math.Abs(got-want) > share*want {
		t.Errorf("%v is not within %v%% of %v", got, 100*share, want)
	}
}

// checkAgainstPerf counts a shell that runs a role twice, so that descendants matter.
func checkAgainstPerf(t *testing.T, event, role string) {
	needEvent(t, "perf::"+event)
	script := []string{"--", "sh", "-c", "$0 " + role + "; $0 " + role + "; true", self}
	_, report := finish(t, program(t, testenv.Tool(t, "perf"), append([]string{"stat", "-x,", "-e", event}, script...)...), 0)
	count, _, _ := strings.Cut(report, ",")
	ours := csvOf(t, "stat", append([]string{"-e", "perf::" + event}, script...)...)
	within(t, ours[0].number(t, "value"), row{"perf": count}.number(t, "perf"), 0.02)
}

func TestPageFaultsAgreeWithPerf(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) { checkAgainstPerf(t, "page-faults", "fault 20000") })
}

func TestDefaultEventsAreRightOrMarked(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needEvent(t, "perf::page-faults")
		rows := csvOf(t, "stat", "sleep", "0.01")
		clock, switches, faults := rows[0], rows[1], rows[3]
		if clock["event"] != "perf::task-clock" || clock["unit"] != "s" || clock.number(t, "value") > clock.number(t, "elapsed") {
			t.Errorf("got %v", clock)
		}
		if c := perf.ReadConditions(); c.Privileged || c.Paranoid < 2 {
			if switches.number(t, "value") < 1 || faults["marks"] != "" {
				t.Errorf("got %v and %v", switches, faults)
			}
			return
		}
		if switches["value"] != "" || !strings.Contains(switches["error"], "perf_event_paranoid") || faults["marks"] != "user mode only" {
			t.Errorf("got %v and %v", switches, faults)
		}
		out, _ := finish(t, sdectl(t, "stat", "true"), 0)
		contains(t, out, " -  not permitted [1]\n", "  user mode only\n", "\nelapsed ", "\n[1] kernel.perf_event_paranoid")
	})
}

func TestRepeatsAndDerivedEventsGoToAFile(t *testing.T) {
	needEvent(t, "perf::page-faults")
	path := filepath.Join(t.TempDir(), "out.json")
	cmd := sdectl(t, "stat", "-r3", "--format", "JSON", "-o", path, "-e", "perf::faults", "-e", "twice=perf::faults * 2", "sh", "-c", "read x; echo $x")
	cmd.Stdin = strings.NewReader("a\nb\nc\nd\n")
	if out, notes := finish(t, cmd, 0); out != "a\nb\nc\n" || notes != "" {
		t.Errorf("printed %q and %q", out, notes)
	}
	var rows []struct {
		Event           string
		Value, Min, Max float64
		Runs            int
	}
	text, _ := os.ReadFile(path)
	if err := json.Unmarshal(text, &rows); err != nil || len(rows) != 2 {
		t.Fatalf("%v in %s", err, text)
	}
	if r := rows[1]; r.Event != "twice" || r.Runs != 3 || r.Min <= 0 || r.Min > r.Value || r.Value > r.Max {
		t.Errorf("got %+v", r)
	}
	within(t, rows[1].Value, 2*rows[0].Value, 0.05)
}

func TestPerfsOwnSpellingsWork(t *testing.T) {
	needEvent(t, "perf::page-faults")
	rows := csvOf(t, "stat", "-e", "page-faults,task-clock,cycles?", "-e", "rate=faults / task-clock", "true")
	if len(rows) != 4 || rows[0]["event"] != "perf::page-faults" || rows[1]["unit"] != "s" || rows[3].number(t, "value") <= 0 {
		t.Errorf("got %v", rows)
	}
}

func TestIntervalsAddUp(t *testing.T) {
	needEvent(t, "perf::page-faults")
	script := []string{"-e", "perf::faults", "sh", "-c", "$0 fault 10000; sleep 0.1; $0 fault 10000", self}
	rows := csvOf(t, "stat", append([]string{"-I", "10"}, script...)...)
	sum, end := 0.0, "0"
	for _, r := range rows {
		if r["start"] != end {
			t.Errorf("%v follows %s", r, end)
		}
		sum, end = sum+r.number(t, "value"), r["end"]
	}
	if len(rows) < 2 {
		t.Errorf("got %v", rows)
	}
	within(t, sum, csvOf(t, "stat", script...)[0].number(t, "value"), 0.02)
}

func TestEBPFEventsAreCounted(t *testing.T) {
	needEvent(t, "ebpf:::off-cpu")
	rows := csvOf(t, "stat", "-e", "ebpf:::off-cpu,ebpf:::syscalls{name=execve},ebpf:::run-queue-wait:CNT", "sh", "-c", "sleep 0.05; sleep 0.05; true")
	if offCPU := rows[0]; offCPU["unit"] != "s" || offCPU.number(t, "value") < 0.1 || rows[1]["value"] != "2" || rows[2]["unit"] != "" {
		t.Errorf("got %v", rows)
	}
}

func TestAProcessIsCountedInPlaceOfTheCommand(t *testing.T) {
	needEvent(t, "perf::page-faults")
	idle := converse(t, program(t, self, "listen"))
	idle.expect("ready")
	rows := csvOf(t, "stat", "-p", strconv.Itoa(idle.Process.Pid), "-e", "perf::faults", self, "fault", "5000")
	if rows[0].number(t, "value") > 500 {
		t.Errorf("got %v", rows)
	}
}

func TestAnotherUsersProcessIsRefused(t *testing.T) {
	if !perftest.UnderRoot() {
		t.Skip("this needs two users")
	}
	perftest.Unprivileged(t, func(t *testing.T) {
		needEvent(t, "perf::page-faults")
		for _, timer := range [][]string{nil, {"true"}} {
			_, notes := finish(t, sdectl(t, append([]string{"stat", "-p", strconv.Itoa(os.Getppid())}, timer...)...), 125)
			contains(t, notes, "may not trace process")
		}
	})
}

func TestAProgramThatEscapesCountingIsMarked(t *testing.T) {
	needEvent(t, "perf::page-faults")
	path := filepath.Join(t.TempDir(), "true")
	install := []string{"-m", "111"}
	if os.Geteuid() == 0 {
		install = []string{"-m", "4755", "-o", "65534"}
	}
	finish(t, program(t, "install", append(install, "/bin/true", path)...), 0)
	for _, interval := range []string{"-r1", "-I1s"} {
		out, notes := finish(t, sdectl(t, "stat", interval, "-e", "faults", path), 0)
		contains(t, out, "incomplete")
		contains(t, notes, "does not count")
	}
}

func TestExitStatus(t *testing.T) {
	for _, c := range []struct {
		status int
		note   string
		args   []string
	}{
		{3, "", []string{"sh", "-c", "exit 3"}},
		{3, "runs that failed", []string{"-r2", "sh", "-c", "exit 3"}},
		{137, "sh died of a signal: killed", []string{"sh", "-c", "kill -KILL $$"}},
		{143, "cover 1 of 5 runs", []string{"-r5", "sh", "-c", "kill $$"}},
	} {
		out, notes := finish(t, sdectl(t, append([]string{"stat"}, c.args...)...), c.status)
		contains(t, out, "perf::page-faults")
		if contains(t, notes, c.note); c.note == "" && notes != "" {
			t.Errorf("%q: noted %s", c.args, notes)
		}
	}
}

func TestFailuresPrintNoResultsAndRunNothing(t *testing.T) {
	for line, want := range map[string]struct {
		status int
		note   string
	}{
		"stat no-such-program":           {127, "no-such-program: executable file not found"},
		"stat /no/such\x1b[2J":           {127, `/no/such\x1b[2J: no such file`},
		"stat /dev/null":                 {126, "permission denied"},
		"stat":                           {125, "name a command"},
		"stat -e page-fault echo ran":    {125, "did you mean perf::page-faults?"},
		"stat -e off-cpu echo ran":       {125, "did you mean ebpf:::off-cpu?"},
		"stat -e perf::qqqqqq echo ran":  {125, "sdectl list"},
		"stat -e , echo ran":             {125, "-e names no event"},
		"stat -r 0 echo ran":             {125, "at least 1"},
		"stat -r 2 -I 1s echo ran":       {125, "does not go with -I"},
		"stat -I 0 echo ran":             {125, "1ms or more"},
		"stat -p 0 echo ran":             {125, "not a process id"},
		"stat -o /no/such/file echo ran": {125, "/no/such/file"},
		"stat --format xml echo ran":     {125, "table, csv, json"},
		"stat -o /dev/full true":         {125, "no space"},
		"list qqqqqq":                    {1, "no event matches qqqqqq"},
		"stats":                          {1, "Did you mean this?\n  stat"},
	} {
		out, notes := finish(t, sdectl(t, strings.Fields(line)...), want.status)
		if contains(t, notes, "sdectl: ", want.note); out != "" {
			t.Errorf("%s printed %s", line, out)
		}
	}
}

func TestOutputFileIsReplacedOnlyByResults(t *testing.T) {
	path, earlier := filepath.Join(t.TempDir(), "out.csv"), strings.Repeat("earlier\n", 1000)
	if err := os.WriteFile(path, []byte(earlier), 0o600); err != nil {
		t.Fatal(err)
	}
	finish(t, sdectl(t, "stat", "-o", path, "-e", "page-fualts", "true"), 125)
	if text, _ := os.ReadFile(path); string(text) != earlier {
		t.Errorf("a mistyped event left %.40q", text)
	}
	finish(t, sdectl(t, "stat", "-o", path, "true"), 0)
	if text, _ := os.ReadFile(path); strings.Contains(string(text), "earlier") || !strings.Contains(string(text), "page-faults") {
		t.Errorf("the results are %.200q", text)
	}
}
