package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/draft"
)

func TestLinesOfAGoProfile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "goroutines.pprof")
	if err := draft.Write(file, func(w io.Writer) error { return pprof.Lookup("goroutine").WriteTo(w, 0) }); err != nil {
		t.Fatal(err)
	}
	const line = "profileinputs_test.go:"
	contains(t, inProcess(t, "flat", "--format=csv", "--lines", file), line)
	if out := inProcess(t, "flat", "--format=csv", file); strings.Contains(out, line) {
		t.Errorf("without --lines:\n%s", out)
	}
}

func TestAFolderOfFilesIsARun(t *testing.T) {
	one, two := filepath.Dir(stacksFile(t, "solve 100")), t.TempDir()
	for name, text := range map[string]string{"rank0.folded": "solve 60\n", "rank1.folded": "solve 65\n", ".hidden": "solve 9\n"} {
		if err := os.WriteFile(filepath.Join(two, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	inProcess(t, "merge", "-o", filepath.Join(two, "store"), two) // must not count too
	wantDigits(t, "solve", viewRows(t, "flat", two)[0].Self, 125)
	contains(t, inProcess(t, "scaling", "--format=csv", one, two), ",62.5,1.6,0.8,25,")
}
