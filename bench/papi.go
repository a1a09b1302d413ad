package main

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

//go:embed c/papi.c
var papiSource string

// papiDir holds the compiled program, and what PAPI's regions write.
var papiDir string

var buildPAPIProgram = sync.OnceValues(func() (path string, err error) {
	if papiDir, err = os.MkdirTemp("", "sdekit-bench"); err != nil {
		return "", err
	}
	path = filepath.Join(papiDir, "papi")
	cc := exec.Command("cc", "-O3", "-pthread", "-o", path, "-x", "c", "-", "-lpapi", "-lsde")
	cc.Stdin = strings.NewReader(papiSource)
	if out, err := cc.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "bench: compiling c/papi.c: %v\n%s", err, out)
		return "", fmt.Errorf("%w: it needs cc and libpapi-dev", errUnavailable)
	}
	return path, nil
})

func removePAPIProgram() { os.RemoveAll(papiDir) }

// papiProgram runs one operation of c/papi.c, on d unless that is nil.
func papiProgram(operation string, d data) func(*trial) {
	return func(t *trial) {
		path, err := buildPAPIProgram()
		t.must(err)
		cmd := exec.Command(path, operation, strconv.Itoa(t.goroutines), strconv.FormatInt(int64(t.window), 10))
		cmd.Dir = papiDir
		if d != nil {
			input, err := binary.Append(nil, binary.NativeEndian, d())
			t.must(err)
			cmd.Stdin = bytes.NewReader(input)
		}
		t.cost, err = costFrom(cmd)
		t.must(err)
	}
}
