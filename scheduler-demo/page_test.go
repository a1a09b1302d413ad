package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheDefaultRunWritesItsPage(t *testing.T) {
	t.Chdir(t.TempDir())
	const small = "-chains 2 -forks 5 -size 8"
	if status := execute(strings.Fields(small+" -profile="), io.Discard, t.Output()); status != 0 {
		t.Fatal("status", status)
	}
	if left, _ := filepath.Glob("*"); len(left) > 0 {
		t.Errorf("a run with no profile wrote %v", left)
	}
	var out strings.Builder
	if status := execute(strings.Fields(small), &out, t.Output()); status != 0 {
		t.Fatal("status", status)
	}
	_, path, _ := strings.Cut(out.String(), "\nPage ")
	if page, err := os.ReadFile(strings.TrimSpace(path)); !strings.Contains(string(page), "<title>scheduler-demo") {
		t.Errorf("%v after:\n%s", err, &out)
	}
}
