//go:build !race && !purego && !sdeoff

package instrument

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/sampler"
)

const (
	libModule = "module example.com/lib\ngo 1.18\n"
	libSource = "package lib\nfunc Fib(n int) int { if n < 2 { return n }; return Fib(n-1) + Fib(n-2) }\n"
	libUser   = "package main\nimport \"example.com/lib\"\nimport \"fmt\"\nfunc main() { fmt.Print(lib.Fib(10)) }\n"
	fibCalls  = "177" // by Fib(10)
)

// The program shows its language version by sharing a loop variable, and its GODEBUG defaults by panic(nil).
func TestPlainModuleKeepsItsSemanticsAndNeedsNoNetwork(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	dir := newModule(t, tree{"go.mod": "module example.com/app\ngo 1.16\n", "main.go": `package main
import ("fmt"; "os"; "syscall")
func spin() {
	for u := new(syscall.Rusage); u.Utime.Nano() < 1e8; syscall.Getrusage(0, u) {
		for i := 0; i < 1e6; i++ {}
	}
}
func main() {
	spin()
	var first *int
	for i := 0; i < 3; i++ { if first == nil { first = &i } }
	var word string
	fmt.Scan(&word)
	defer func() { fmt.Print(*first, recover(), os.Args[1:], word); os.Exit(3) }()
	panic(nil)
}`})
	output := t.TempDir()
	result, out := call(t, Run, dir, "-tags unused . -o x", Options{Output: output, Stdin: strings.NewReader("in\n")}, 3)
	wantText(t, out, "3 <nil> [-o x]in")
	wantText(t, only(t, result).Dir, output)

	s, err := sampler.Start(sampler.Rate("perf::cpu-clock", 100))
	if err != nil {
		testenv.Missing(t, "sampling: %v", err)
	}
	must(t, s.Stop())
	data, err := os.ReadFile(filepath.Join(output, "profile.pb.gz"))
	must(t, err)
	p, err := profile.ParseData(data)
	must(t, err)
	if !slices.ContainsFunc(p.Function, func(f *profile.Function) bool { return f.Name == "main.spin" }) {
		t.Errorf("the profile lacks main.spin:\n%v", p)
	}
}

func TestWorkspace(t *testing.T) {
	t.Parallel()
	dir := newModule(t, tree{
		"go.work":    "go 1.18\nuse ./app\nuse ./lib\n",
		"app/go.mod": "module example.com/app\ngo 1.18\n", "app/main.go": libUser,
		"lib/go.mod": libModule, "lib/lib.go": libSource,
	})
	result, out := call(t, Run, dir, "-C app main.go", Options{Instrument: []string{".", "example.com/lib"}, Trace: true}, 0)
	wantText(t, out, "55")
	p := only(t, result)
	wantTotal(t, p, calls("example.com/lib::Fib"), fibCalls)
	wantTotal(t, p, calls("main::main"), "1")
	if !slices.Contains(p.Files, "trace.sdetrace") || !slices.Contains(p.Files, "regions.pb.gz") {
		t.Errorf("wrote only %q", p.Files)
	}
}

func TestBuildWithVendoring(t *testing.T) {
	t.Parallel()
	dir := newModule(t, tree{
		"go.mod":  "module example.com/app\ngo 1.18\nrequire example.com/lib v1.0.0\nreplace example.com/lib => ./lib\n",
		"main.go": libUser, "lib/go.mod": libModule, "lib/lib.go": libSource,
	}, "mod vendor")
	app, output := filepath.Join(t.TempDir(), "app"), t.TempDir()
	call(t, Build, dir, "-o "+app, Options{Instrument: []string{"example.com/lib"}}, 0)
	cmd := exec.Command(app)
	cmd.Env = append(cmd.Environ(), "SDE_EVENTS=sde:::*", "SDE_OUTPUT="+output)
	out, err := cmd.Output()
	must(t, err)
	wantText(t, string(out), "55")
	processes, err := gather(output, t.TempDir())
	must(t, err)
	wantTotal(t, only(t, Result{Processes: processes}), calls("example.com/lib::Fib"), fibCalls)
}

func TestBuildTagsCgoAndTheUsersOverlay(t *testing.T) {
	testenv.Tool(t, "gcc")
	t.Setenv("CGO_ENABLED", "1")
	dir := newModule(t, tree{
		"go.mod":       "module example.com/app\ngo 1.26\n",
		"without.go":   "//go:build !native\npackage main\nfunc main() {}\n",
		"with.go":      "//go:build native\npackage main\n// int twice(int x) { return 2*x; }\nimport \"C\"\nimport \"fmt\"\nfunc main() { fmt.Print(C.twice(C.int(half()))) }\n",
		"half.go":      "package main\nfunc half() int { return 1 }\n",
		"half.txt":     "package main\nfunc half() int { return 21 }\n",
		"overlay.json": `{"Replace": {"half.go": "half.txt"}}`,
	})
	result, out := call(t, Run, dir, "-tags native -overlay overlay.json .", Options{Instrument: []string{"./..."}}, 0)
	wantText(t, out, "42")
	wantTotal(t, only(t, result), calls("main::half"), "1")
	wantTotal(t, only(t, result), calls("main::main"), "1")
}

// Its go.mod lacks the agent's dependencies, as that of a module which imports only sde does.
func TestModuleThatUsesSde(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("..")
	must(t, err)
	sums, err := os.ReadFile("../go.sum")
	must(t, err)
	dir := newModule(t, tree{
		"go.mod": "module example.com/app\ngo 1.26.0\nrequire github.com/sdekit/sdekit v0.0.0\nreplace github.com/sdekit/sdekit => \"" + root + "\"\n",
		"go.sum": string(sums),
		"app.go": `package app
import "github.com/sdekit/sdekit/sde"
var hits = sde.NewLibrary("cache").Counter("hits")
func Look() { hits.Add(7) }`,
		"app_test.go": "package app\nimport \"testing\"\nfunc TestLook(*testing.T) { Look(); Look() }\n",
	})
	result, out := call(t, Test, dir, "./...", Options{Instrument: []string{"./..."}}, 0)
	if strings.Count(out, "\n") != 1 {
		t.Errorf("want one package's line, got %q", out)
	}
	wantTotal(t, only(t, result), "sde:::cache::hits", "14")
	wantTotal(t, only(t, result), calls("example.com/app::Look"), "2")
}

func TestWorkspaceThatUsesSde(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("..")
	must(t, err)
	dir := newModule(t, tree{
		"go.work":    "go 1.26.0\nuse app/\nuse \"" + root + "\"\nreplace example.com/lib => ./lib\n",
		"lib/go.mod": libModule, "lib/lib.go": libSource,
		"app/go.mod": "module example.com/app\ngo 1.18\nrequire example.com/lib v1.0.0\n",
		"app/main.go": `package main
import ("example.com/lib"; "github.com/sdekit/sdekit/sde")
func main() { sde.NewLibrary("cache").Counter("hits").Add(int64(lib.Fib(10))) }`,
	}, "list -deps ./app")
	result, _ := call(t, Run, dir, "./app", Options{}, 0)
	wantTotal(t, only(t, result), "sde:::cache::hits", "55")
}

func TestTestsAlwaysRunAndReplaceEarlierResults(t *testing.T) {
	t.Parallel()
	dir := newModule(t, tree{
		"go.mod": libModule, "lib.go": libSource, "untested/a.go": "package untested\n",
		"lib_test.go": "package lib\nimport \"testing\"\nfunc TestFib(*testing.T) { Fib(10) }\n",
		"bad/bad_test.go": `package bad_test
import ("os"; "testing")
func TestBad(t *testing.T) { t.Fatal("GOROOT=" + os.Getenv("GOROOT") + ".") }`,
	})
	options := Options{Instrument: []string{"./..."}, Output: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(options.Output, "notes.txt"), nil, 0o666))
	result, out := call(t, Test, dir, "./...", options, 1)
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	if len(result.Processes) != 2 || !strings.Contains(out, "GOROOT="+strings.TrimSpace(string(goroot))+".") {
		t.Fatalf("got %+v and %q", result.Processes, out)
	}
	for _, p := range result.Processes {
		if !p.Complete || filepath.Dir(p.Dir) != options.Output {
			t.Errorf("got %+v", p)
		}
	}

	result, _ = call(t, Test, dir, ".", options, 0)
	p := only(t, result)
	wantTotal(t, p, calls("example.com/lib::Fib"), fibCalls)
	if left := readTree(t, options.Output); len(left) != len(p.Files)+2 || !exists(filepath.Join(options.Output, "notes.txt")) {
		t.Errorf("want the folder, notes.txt and %q, got %d entries", p.Files, len(left))
	}
}

func TestFaultsAreExplained(t *testing.T) {
	t.Parallel()
	dir := newModule(t, tree{"go.mod": libModule, "lib.go": libSource, "app/main.go": libUser, "broken/main.go": "package main\nfunc main() { x }\n"})
	for _, c := range []struct{ dir, args, pattern, want string }{
		{dir, "", ".", "name a package"},
		{dir, ".", ".", "names 0 main packages"},
		{dir, "./...", ".", "names 2 main packages"},
		{dir, "./absent", ".", "absent"},
		{dir, "example.com/app@v1.0.0", ".", "module cache"},
		{dir, "-cover ./app", ".", "coverage"},
		{dir, "-exec env ./app", ".", "-exec is not supported"},
		{dir, "./app", "fmt", "fmt is in the standard library"},
		{dir, "./app", "example.com/lib/absent/...", "matches no package"},
		{"..", "./cmd/sdectl", "github.com/spf13/cobra", "cobra is in the module cache"},
	} {
		_, err := Run(strings.Fields(c.args), Options{Dir: c.dir, Instrument: []string{c.pattern}, Output: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	var complaint strings.Builder
	result, err := Run([]string{"./broken"}, Options{Dir: dir, Stderr: &complaint})
	if err != nil || result.Built || result.Status() != 1 || !strings.Contains(complaint.String(), "broken/main.go:2:") {
		t.Errorf("a compile error gave %+v, %v and %q", result, err, &complaint)
	}
}
