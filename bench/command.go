package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// Rows that run commands share a folder, which child processes find through this variable.
const folderVariable = "SDEKIT_BENCH_FOLDER"

var madeFolder string

func workFolder() string { return os.Getenv(folderVariable) }
func sdectlPath() string { return filepath.Join(workFolder(), "sdectl.exe") } // a name that every system runs
func removeWorkFolder()  { os.RemoveAll(madeFolder) }

// prepareCommands makes the folder and builds sdectl in it, once.
func prepareCommands(t *trial) {
	if madeFolder != "" {
		return
	}
	var err error
	madeFolder, err = os.MkdirTemp("", "sdekit-bench")
	t.must(err)
	t.must(os.Setenv(folderVariable, madeFolder))
	if out, err := exec.Command("go", "build", "-C", "..", "-o", sdectlPath(), "./cmd/sdectl").CombinedOutput(); err != nil {
		t.must(fmt.Errorf("building sdectl: %w: %s", err, out))
	}
}

// A usage is what a command printed and what it cost.
type usage struct {
	output  []byte
	elapsed time.Duration
	state   *os.ProcessState
}

// runCommand runs a program in the folder, on as many Ps as there are CPUs.
func runCommand(t *trial, program string, args ...string) usage {
	var complaint bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr, cmd.Env = workFolder(), &complaint, append(os.Environ(), fmt.Sprint("GOMAXPROCS=", runtime.NumCPU()))
	runtime.GC()
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		t.must(fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.Bytes())))
	}
	return usage{output, time.Since(start), cmd.ProcessState}
}
