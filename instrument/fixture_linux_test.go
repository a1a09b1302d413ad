//go:build !race && !purego && !sdeoff

// The programs under test are built without this binary's tags, which would only repeat them.

package instrument

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

type tree = map[string]string

// newModule writes files, and checks when the test ends that the folder is as it was.
func newModule(t *testing.T, files tree, goCommands ...string) string {
	testenv.Tool(t, "go")
	dir := filepath.Join(t.TempDir(), "my module")
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(text), 0o666))
	}
	for _, line := range goCommands {
		cmd := exec.Command("go", strings.Fields(line)...)
		cmd.Dir, cmd.Stderr = dir, t.Output()
		must(t, cmd.Run())
	}
	before := readTree(t, dir)
	t.Cleanup(func() {
		if after := readTree(t, dir); !maps.Equal(before, after) {
			t.Errorf("the folder changed from %q to %q", before, after)
		}
	})
	return dir
}

func readTree(t *testing.T, dir string) tree {
	files := tree{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var text []byte
		if err == nil && !entry.IsDir() {
			text, err = os.ReadFile(path)
		}
		files[path] = string(text)
		return err
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call runs a command line in dir, checks its status, and returns what it printed.
func call(t *testing.T, do func([]string, Options) (Result, error), dir, line string, options Options, status int) (Result, string) {
	t.Helper()
	var out strings.Builder
	options.Dir, options.Stdout, options.Stderr = dir, &out, t.Output()
	if options.Output == "" {
		options.Output = t.TempDir()
	}
	result, err := do(strings.Fields(line), options)
	must(t, err)
	if result.Status() != status {
		t.Fatalf("status %d, want %d; printed %q", result.Status(), status, &out)
	}
	return result, out.String()
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func only(t *testing.T, result Result) Process {
	t.Helper()
	if len(result.Processes) != 1 || !result.Processes[0].Complete {
		t.Fatalf("want one complete process, got %+v", result.Processes)
	}
	return result.Processes[0]
}

func wantTotal(t *testing.T, p Process, event string, want json.Number) {
	t.Helper()
	for _, total := range p.Events {
		if total.Event == event && total.Value == want {
			return
		}
	}
	t.Errorf("%s is not %s in %+v", event, want, p.Events)
}

func calls(function string) string { return `sde:::instrument::calls{function="` + function + `"}` }
