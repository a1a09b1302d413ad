// Package testenv lets tests depend on tools and privileges that users may lack.
package testenv

import (
	"os"
	"os/exec"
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
