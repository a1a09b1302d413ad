package agent_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler/record"
)

func init() {
	roles["client"] = func() {
		pid, _ := strconv.Atoi(os.Getenv("PID"))
		_, err := record.Process(context.Background(), record.Options{PID: pid, Dir: ".", Events: os.Getenv("EVENTS"), Trace: true})
		fmt.Fprintln(os.Stderr, err)
	}
}

func needPerf(t *testing.T) {
	if err := papi.Events("perf::cpu-clock")[0].Err; err != nil {
		testenv.Missing(t, "%v", err)
	}
}

func (h *host) isObserved() bool { return strings.HasPrefix(h.do("state"), "observed=true") }

func (h *host) startClient(events string) *exec.Cmd {
	client := program(h.t, "client", h.t.TempDir(), fmt.Sprint("PID=", h.Process.Pid), "EVENTS="+events)
	check(h.t, client.Start())
	h.t.Cleanup(func() { _ = client.Wait() })
	eventually(h.t, "the recording to begin", h.isObserved)
	return client
}

// during returns a command that has the host obey a line, and waits for the answer.
func (h *host) during(line string) *exec.Cmd {
	cmd := exec.Command("true")
	cmd.Stdin = readerFunc(func() { h.do(line) })
	return cmd
}

type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) { f(); return 0, io.EOF }

func TestRecordRunningProcess(t *testing.T) {
	needSDEs(t)
	needPerf(t)
	h, dir := startHost(t, t.TempDir()), t.TempDir()
	h.do("work 77")
	result, err := record.Command(h.during("work 1000"), record.Options{
		PID: h.Process.Pid, Dir: dir, Trace: true, Events: "sde:::cache::misses@1,cpu-clock@1000Hz,sde:::cache::depth",
	})
	check(t, err)
	sums := profileTotals(t, result.Paths[0])
	if _, hasCPU := sums["perf::cpu-clock"]; sums["sde:::cache::misses"] != 3001 || !hasCPU || len(sums) != 2 {
		t.Errorf("got %v", sums)
	}
	summary, status := traceCounts(t, dir)
	if summary.ByKind[trace.Enter] != 1000 || summary.ByKind[trace.Sample] < 1001 || summary.ByKind[trace.Value] == 0 || status.Notes != nil {
		t.Errorf("the trace has %+v, %+v", summary, status)
	}
	if h.isObserved() {
		t.Error("regions are still followed")
	}
}

func TestRecordCommand(t *testing.T) {
	needSDEs(t)
	dir := t.TempDir()
	cmd := program(t, "host", dir)
	cmd.Args, cmd.Path = []string{"sh", "-c", `echo work 100 | "$0"; echo work 5 | "$0"; exit 3`, cmd.Path}, "/bin/sh"
	result, err := record.Command(cmd, record.Options{Dir: dir, Events: "sde:::cache::misses,sde:::cache::mises", Trace: true})
	check(t, err)
	if len(result.Paths) != 4 || result.Paths[0] != filepath.Join(dir, "profile.pb.gz") || result.Status() != 3 ||
		!strings.Contains(strings.Join(result.Notes, "\n"), "did you mean") {
		t.Fatalf("got %+v", result)
	}
	for i, want := range map[int]int64{0: 301, 2: 16} {
		if got := profileTotals(t, result.Paths[i]); got["sde:::cache::misses"] != want {
			t.Errorf("%s has %v, want %d", result.Paths[i], got, want)
		}
	}
}

func TestRecordWithoutAgent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sleeper := exec.CommandContext(t.Context(), "sleep", "60")
	check(t, sleeper.Start())
	t.Cleanup(func() { _ = sleeper.Wait() })
	_, running := record.Process(t.Context(), record.Options{PID: sleeper.Process.Pid, Dir: dir, Events: "sde:::cache::misses"})
	_, started := record.Command(exec.Command("true"), record.Options{Dir: dir, Events: "sde:::cache::misses"})
	if !errors.Is(running, remote.ErrNoAgent) || !errors.Is(started, remote.ErrNoAgent) {
		t.Errorf("got %v and %v", running, started)
	}
	folders(t, dir, 0)
	needPerf(t)
	_, err := record.Process(t.Context(), record.Options{PID: sleeper.Process.Pid, Dir: dir, Duration: 10 * time.Millisecond})
	check(t, err)
	folders(t, dir, 1)
}

func TestRecordingLimits(t *testing.T) {
	needSDEs(t)
	h, dir := startHost(t, t.TempDir()), t.TempDir()
	try := func(events string) error {
		_, err := record.Process(t.Context(), record.Options{PID: h.Process.Pid, Dir: dir, Events: events, Duration: time.Millisecond})
		return err
	}
	var many []string
	for i := range 17 {
		many = append(many, fmt.Sprintf("sde:::a::b%d?", i))
	}
	for events, want := range map[string]string{
		"cpu-clock@10001Hz": "10000 Hz", "task-clock@99999": "10000 Hz", strings.Join(many, ","): "at most 16",
		"sde:::cache::mises": "sde:::cache::misses", "sde:::cache::depth": "gauge",
	} {
		if err := try(events); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", events, err)
		}
	}
	folders(t, dir, 0)

	// Each recording runs its command, which starts the next.
	var nest func(depth int) error
	nest = func(depth int) (deepest error) {
		cmd := exec.Command("true")
		cmd.Stdin = readerFunc(func() { deepest = nest(depth + 1) })
		if depth > 3 {
			return nil
		}
		if _, err := record.Command(cmd, record.Options{PID: h.Process.Pid, Dir: dir, Events: "sde:::cache::misses"}); err != nil {
			return fmt.Errorf("recording %d: %w", depth, err)
		}
		return deepest
	}
	if err := nest(1); err == nil || !strings.HasPrefix(err.Error(), "recording 3") || !strings.Contains(err.Error(), "busy") {
		t.Errorf("got %v", err)
	}
	check(t, try("sde:::cache::misses"))
}

func TestKilledClientLeavesNothingOn(t *testing.T) {
	needSDEs(t)
	needPerf(t)
	h := startHost(t, t.TempDir())
	idle := h.do("state")
	for range 5 { // more than there are tracers, or turns
		client := h.startClient("sde:::cache::misses@1,cpu-clock,page-faults@1,sde:::cache::depth")
		eventually(t, "perf descriptors", func() bool {
			links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", h.Process.Pid))
			return slices.ContainsFunc(links, func(link string) bool {
				target, _ := os.Readlink(link)
				return strings.Contains(target, "perf_event")
			})
		})
		h.do("work 100")
		check(t, client.Process.Kill())
		eventually(t, idle, func() bool { return h.do("state") == idle })
	}
}

func TestSuspendedClientDoesNotStallTheHost(t *testing.T) {
	needSDEs(t)
	if !rt.Fast() {
		t.Skip("filling the trace's buffers takes minutes in the portable build")
	}
	h := startHost(t, t.TempDir())
	client := h.startClient("sde:::cache::misses")
	check(t, client.Process.Signal(syscall.SIGSTOP))
	longest, err := time.ParseDuration(h.do("spin 6000"))
	check(t, err)
	if t.Logf("the longest pause was %v", longest); longest < 50*time.Millisecond || longest > 3*time.Second {
		t.Error("want one short wait, as the buffers fill")
	}
	check(t, client.Process.Kill())
	eventually(t, "the recording to end", func() bool { return !h.isObserved() })
}

func TestKilledHostLeavesItsRecording(t *testing.T) {
	needSDEs(t)
	h, dir := startHost(t, t.TempDir()), t.TempDir()
	written := func() (n int) {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", h.Process.Pid))
		_, after, _ := strings.Cut(string(text), "syscw:")
		_, _ = fmt.Sscan(after, &n)
		return n
	}
	cmd := exec.Command("true")
	cmd.Stdin = readerFunc(func() {
		h.do("work 10")
		before := written()
		eventually(t, "two profiles of two messages each", func() bool { return written() >= before+5 })
		check(t, h.Process.Kill())
		_ = h.Wait()
	})
	result, err := record.Command(cmd, record.Options{PID: h.Process.Pid, Dir: dir, Events: "sde:::cache::misses"})
	check(t, err)
	if got := profileTotals(t, result.Paths[0]); got["sde:::cache::misses"] != 31 || !strings.Contains(strings.Join(result.Notes, ""), "missing") {
		t.Errorf("got %v and %q", got, result.Notes)
	}
}
