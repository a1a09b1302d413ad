package agent_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/agent"
	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/sde"
)

const roleVariable = "AGENT_TEST_ROLE"

// roles are the programs that this binary can be.
var roles = map[string]func(){"host": hostMain}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		role()
		return
	}
	os.Exit(m.Run())
}

// hostMain obeys each line of its input, and answers with a line.
func hostMain() {
	sde.NewLibrary("early").Counter("loads").Add(0)
	a := agent.Start()
	defer a.Stop()
	lib := sde.NewLibrary("cache")
	misses, wait, fill := lib.Counter("misses"), lib.Recorder("wait"), lib.Region("fill")
	byCode, depth := lib.CounterVec("requests", []string{"code"}), lib.Gauge("depth")
	var hangs atomic.Bool
	sde.Func(lib, "slow", func() int {
		for hangs.Load() {
			time.Sleep(time.Hour)
		}
		return 1
	}, sde.Instant)

	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		verb, argument, _ := strings.Cut(input.Text(), " ")
		answer := "done"
		switch n, _ := strconv.Atoi(argument); verb {
		case "work":
			for range n {
				span := fill.Begin()
				misses.Add(3)
				wait.Record(2)
				span.End()
			}
			misses.Inc()
			byCode.With("200").Add(int64(n))
			depth.Set(7)
		case "spin": // for longer than any buffer lasts
			longest := time.Duration(0)
			for range n {
				began := time.Now()
				for range 1000 {
					fill.Begin().End()
				}
				longest = max(longest, time.Since(began))
			}
			answer = longest.String()
		case "state":
			files, _ := os.ReadDir("/proc/self/fd")
			answer = fmt.Sprintf("observed=%v goroutines=%d descriptors=%d", region.Observed(), runtime.NumGoroutine(), len(files))
		case "hang":
			hangs.Store(true)
		case "close":
			lib.Close()
		case "chdir":
			_ = os.Chdir(os.TempDir())
		case "stop":
			var all sync.WaitGroup
			for range 8 {
				all.Go(a.Stop)
			}
			all.Wait()
		}
		fmt.Println(answer)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needSDEs(t *testing.T) {
	if !rt.Enabled {
		t.Skip("software-defined events are compiled away")
	}
	t.Parallel()
}

// program returns this binary in a role, with no other settings than those given.
func program(t *testing.T, role, dir string, env ...string) *exec.Cmd {
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Dir, cmd.Env = dir, append(env, roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

type host struct {
	*exec.Cmd
	t      *testing.T
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func startHost(t *testing.T, dir string, env ...string) *host {
	h := &host{Cmd: program(t, "host", dir, env...), t: t}
	h.Stderr = &h.stderr
	h.in, _ = h.StdinPipe()
	out, _ := h.StdoutPipe()
	h.out = bufio.NewReader(out)
	check(t, h.Start())
	t.Cleanup(func() { _ = h.Wait() })
	h.do("nothing")
	return h
}

func (h *host) do(line string) string {
	h.t.Helper()
	fmt.Fprintln(h.in, line)
	answer, err := h.out.ReadString('\n')
	check(h.t, err)
	return strings.TrimSpace(answer)
}

// finish returns what the host wrote to standard error.
func (h *host) finish() string {
	h.t.Helper()
	h.in.Close()
	if err := h.Wait(); err != nil {
		h.t.Fatalf("%v\n%s", err, &h.stderr)
	}
	return h.stderr.String()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// profileTotals sums each sample type, and is nil if there is no file.
func profileTotals(t *testing.T, path string) map[string]int64 {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	p, err := profile.ParseData(data)
	check(t, err)
	sums := map[string]int64{}
	for i, kind := range p.SampleType {
		sums[kind.Type] = 0
		for _, s := range p.Sample {
			sums[kind.Type] += s.Value[i]
		}
	}
	return sums
}

func traceCounts(t *testing.T, dir string) (trace.Summary, trace.Status) {
	t.Helper()
	r, err := sdetrace.Open(trace.Window{}, filepath.Join(dir, "trace.sdetrace"))
	check(t, err)
	defer r.Close()
	summary, err := trace.Summarize(r)
	check(t, err)
	return summary, r.Status()
}
