//go:build unix

package hooks_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/instrument"
)

func TestEveryEndingWritesResultsAndLooksTheSame(t *testing.T) {
	const (
		ok, interrupted, terminated = "exit status 0", "signal: interrupt", "signal: terminated"
		ignoringInt                 = "trap '' INT;"
	)
	if signal.Ignored(os.Interrupt) { // as in a shell's background job; a handler is not inherited
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	plain, measured := buildBoth(t)
	for _, c := range []struct{ shell, steps, status string }{
		{"", "pause", ok},
		{"", "exit0", ok},
		{"", "exit3", "exit status 3"},
		{"", "fatal", "exit status 1"},
		{"", "panic", "exit status 2"},
		{"", "nil", "exit status 2"},
		{"", "recover-main panic pause exit3", "exit status 3"},
		{"", "goexit exit3", "exit status 3"},
		{"", "die-int", interrupted},
		{"", "die-term", terminated},
		{"", "notify int receive term receive", ok},
		{"", "notify term receive exit3", "exit status 3"},
		{"", "notify int receive stop die-int", interrupted},
		{"", "notify term receive reset die-term", terminated},
		{"", "reset die-int", interrupted},
		{"", "context", ok},
		{"", "context die-int", interrupted},
		{"", "ignored ignore ignored int term pause", ok},
		{"", "ignore reset int term pause ignored", ok},
		{"", "ignore notify stop int pause die-term", terminated},
		{ignoringInt, "ignored int pause die-term", terminated},
		{ignoringInt, "notify int receive stop int pause", ok},
		{"", "agent pause", ok},
		{"", "agent exit3", "exit status 3"},
		{"", "agent die-term", terminated},
		{"", "child", ok},
	} {
		t.Run(c.shell+c.steps, func(t *testing.T) {
			t.Parallel()
			steps, dir := strings.Fields(c.steps), t.TempDir()
			want := run(t, c.shell, plain, steps)
			got := run(t, c.shell, measured, steps, "SDE_OUTPUT="+dir, "SDE_EVENTS=sde:::ends::*")
			if got != want || got.status != c.status {
				t.Errorf("got  %q\nwant %q, with %s", got, want, c.status)
			}
			checkTotals(t, dir, len(steps))
		})
	}
}

type ending struct{ status, stdout, stderr string }

// addresses differ between any two builds.
var addresses = regexp.MustCompile(`0x[0-9a-f]+\??`)

func run(t *testing.T, shell, program string, steps []string, env ...string) ending {
	var stdout, stderr strings.Builder
	cmd := exec.Command("sh", append([]string{"-c", shell + `exec "$@"`, "sh", program}, steps...)...)
	cmd.Env = append(append(os.Environ(), "GOTRACEBACK=single"), env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return ending{cmd.ProcessState.String(), stdout.String(), addresses.ReplaceAllString(stderr.String(), "0x")}
}

func checkTotals(t *testing.T, dir string, steps int) {
	files, err := filepath.Glob(filepath.Join(dir, "*", "totals.json"))
	if err != nil || len(files) != 1 {
		t.Fatalf("want one process's totals, got %v, %v", files, err)
	}
	text, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	var totals struct {
		Complete bool
		Events   []struct{ Value int }
	}
	if err := json.Unmarshal(text, &totals); err != nil || !totals.Complete || len(totals.Events) != 1 || totals.Events[0].Value != steps {
		t.Errorf("want complete totals of %d steps, got %s, %v", steps, text, err)
	}
}

func buildBoth(t *testing.T) (plain, measured string) {
	const program = "./testdata/ends"
	dir := t.TempDir()
	plain, measured = filepath.Join(dir, "plain"), filepath.Join(dir, "measured")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", plain, program).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var out strings.Builder
	result, err := instrument.Build([]string{"-buildvcs=false", "-o", measured, program}, instrument.Options{Stderr: &out})
	if err != nil || !result.Built {
		t.Fatalf("%v: %s", err, &out)
	}
	return plain, measured
}
