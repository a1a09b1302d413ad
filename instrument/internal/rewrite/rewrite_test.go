package rewrite

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const sdePath = "github.com/sdekit/sdekit/sde"

// Each call of here prints its line and the runtime's name for its caller.
const awkward = "\ufeff" + `package main

import (
	"fmt"
	"runtime"
)

var sde, sync, _sdeAutoBegin = 1, 2, 3
var first = early()
var second = here()
var literal = func() int { return here() }

func early() int { return here() }
func init() { here() }
func init() { here() }

type T struct{}

func (T) Value() { here() }
func (t *(T)) Pointer() {
	f := func() {
		g := func() { here() }
		keep = g
		here()
	}
	keep = f
}

var keep func()

func rescue() { fmt.Println(recover()); here() }
func fall() { defer rescue(); here(); panic("caught") }

//go:nosplit

func here() int {
	pc, _, line, _ := runtime.Caller(1)
	fmt.Println(line, runtime.FuncForPC(pc).Name())
	return line
}

func main() {
	literal()
	T{}.Value()
	new(T).Pointer()
	keep()
	keep()
	fall()
}
`

func namesIn(text []byte) (names []string) {
	for _, m := range regexp.MustCompile(`Begin\(\d+, "(.*?)"\)`).FindAllSubmatch(text, -1) {
		names = append(names, string(m[1]))
	}
	return names
}

func TestProgramBehavesAsBefore(t *testing.T) {
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	// A module of its own inside a workspace can have an old language version.
	dir := t.TempDir()
	run := func(files map[string][]byte) string {
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.Command("go", "run", "-gcflags=-l", ".")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS=", "GOWORK=", "PWD="+dir)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	plain := run(map[string][]byte{
		"main.go": []byte(awkward),
		"go.mod":  []byte("module old\ngo 1.12\n"),
		"go.work": []byte("go 1.26.0\nuse .\nuse \"" + filepath.ToSlash(root) + "\"\n"),
	})
	changed, err := Package("old", sdePath, map[string][]byte{"main.go": []byte(awkward)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if wrapped := run(changed); wrapped != plain {
		t.Errorf("wrapped:\n%s\nplain:\n%s", wrapped, plain)
	}
	names := strings.Join(namesIn(changed["main.go"]), " ")
	for _, m := range regexp.MustCompile(`main\.(\S+)`).FindAllStringSubmatch(plain, -1) {
		if m[1] != "init" && !strings.Contains(" "+names+" ", " "+m[1]+" ") {
			t.Errorf("the runtime's %s is not among %s", m[1], names)
		}
	}
	if strings.Contains(names, "here") {
		t.Error("a nosplit function was wrapped")
	}
}

func TestGenericsTestsAndFilter(t *testing.T) {
	filter, err := ParseFilter(strings.NewReader("exclude x/p::small\nexclude x/p_test::helper"))
	if err != nil {
		t.Fatal(err)
	}
	changed, err := Package("x/p", sdePath, map[string][]byte{
		"d/p.go":      []byte("package p\nimport \"C\"\nfunc asm()\nfunc _(){}\nfunc F[T any](){_ = func(){}}\nfunc (*M[K,V]) Get(){}\nfunc (L[T]) Len(){}"),
		"d/q.go":      []byte("package p\nfunc small(){}"),
		"d/a_test.go": []byte("package p_test\nfunc helper(){}\nfunc Test(){}"),
	}, filter)
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(append(namesIn(changed["d/p.go"]), namesIn(changed["d/a_test.go"])...), " ")
	if want := "F[...] F[...].func1 (*M[...]).Get L[...].Len Test"; got != want {
		t.Errorf("wrapped %s, want %s", got, want)
	}
	if len(changed) != 4 || changed["d/sde_auto_regions.go"] == nil || changed["d/sde_auto_regions_external_test.go"] == nil {
		t.Errorf("files: %q", changed)
	}
	if _, err := Package("p", sdePath, map[string][]byte{"p.go": []byte("package p\nfunc {")}, nil); err == nil || !strings.Contains(err.Error(), "p.go:2") {
		t.Errorf("a syntax error gave %v", err)
	}
}
