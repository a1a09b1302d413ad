package hooks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWrapMain(t *testing.T) {
	const named, blank, deferred = `; import _sdekit_starter "s"`, `; import _ "s"`, "defer _sdekit_starter.Main()();"
	for _, want := range []string{
		"package main" + named + "\nfunc main() {" + deferred + "}\n",
		"\ufeffpackage main" + named + " // c\r\n//line a.y:90\r\nfunc main() {" + deferred + " // c\r\n}",
		"package main" + named + `; import "os"; func main() {` + deferred + " os.Exit(1) }",
		"package main" + blank + "\nfunc (T) main() {}\n",
		"package lib" + blank + "\nfunc main() {}\n",
		"package main" + blank,
	} {
		src := strings.NewReplacer(named, "", blank, "", deferred, "").Replace(want)
		if got, err := WrapMain("a.go", []byte(src), "s"); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	if _, err := WrapMain("a.go", []byte("package main\nfunc {"), "s"); err == nil || !strings.Contains(err.Error(), "a.go:2") {
		t.Errorf("a syntax error gave %v", err)
	}
}

func TestStdRefusesUncheckedGo(t *testing.T) {
	for release, want := range map[string]string{
		"go1.25.3\ntime x\n": `"go1.25.3", only with go1.26 or go1.27`,
		"go1.28rc1":          `"go1.28rc1", only with`,
		"devel +abc":         `"devel", only with`,
		"go1.27.3\r\n":       "not as Go released it",
	} {
		root := t.TempDir()
		if err := os.MkdirAll(filepath.Join(root, "src/os/signal"), 0o700); err != nil {
			t.Fatal(err)
		}
		for name, text := range map[string]string{"VERSION": release, "src/os/signal/signal_unix.go": "package signal"} {
			if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := Std(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", release, err, want)
		}
	}
}
