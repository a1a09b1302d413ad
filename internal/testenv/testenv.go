// Package testenv lets tests depend on tools and privileges that users may lack.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing skips the test with a reason. CI provides everything but a real PMU,
// so there it fails the test instead.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("SDEKIT_CI") != "" {
		t.Fatalf("CI must provide this: "+format, args...)
	}
	t.Skipf(format, args...)
}

// Tool returns the path of a program that the test needs.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s is not installed", name)
	}
	return path
}

// Corpus returns the path of a file or folder among the real profiles and traces of
// other tools. They are in $SDEKIT_CORPUS, or else in ../shared/corpus beside the module.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	folder := cmp.Or(os.Getenv("SDEKIT_CORPUS"), filepath.Join(here, "../../../../shared/corpus"))
	if _, err := os.Stat(folder); err != nil {
		Missing(t, "this needs other tools' sample files, which are not distributed with sdekit; SDEKIT_CORPUS names their folder")
	}
	return filepath.Join(folder, name)
}
