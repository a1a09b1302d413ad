// Package hooks makes the source that starts the agent in an unmodified program
// and stops it however the program ends.
package hooks

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// checked lists the releases whose os/signal and exit hooks the overlay was read against.
var checked = []string{"go1.26", "go1.27"}

//go:embed signal.go.txt
var signalFile string

// detours send three calls in os/signal through signalFile. An added file alone
// would not do, since signal.Reset hands a signal back to the runtime whoever wants it.
var detours = [][2]string{
	{"process(syscall.Signal(signal_recv()))", "sdekitProcess(syscall.Signal(signal_recv()))"},
	{"signal_disable(uint32(sig))", "sdekitDisable(sig)"},
	{"signal_ignore(uint32(sig))", "sdekitIgnore(sig)"},
}

// Std returns the files to lay over goroot, by absolute path. All are in
// os/signal, which little of the standard library imports, so little is rebuilt.
func Std(goroot string) (map[string][]byte, error) {
	goroot, err := filepath.Abs(goroot)
	if err != nil {
		return nil, err
	}
	if err := checkRelease(goroot); err != nil {
		return nil, err
	}
	dir := filepath.Join(goroot, "src", "os", "signal")
	changed := filepath.Join(dir, "signal_unix.go") // Windows uses it too
	src, err := os.ReadFile(changed)
	if err != nil {
		return nil, err
	}
	for _, d := range detours {
		if bytes.Count(src, []byte(d[0])) != 1 {
			return nil, fmt.Errorf("%s is not as Go released it: want one call %s", changed, d[0])
		}
		src = bytes.Replace(src, []byte(d[0]), []byte(d[1]), 1)
	}
	return map[string][]byte{changed: src, filepath.Join(dir, "sdekit.go"): []byte(signalFile)}, nil
}

func checkRelease(goroot string) error {
	text, err := os.ReadFile(filepath.Join(goroot, "VERSION"))
	if err != nil {
		return fmt.Errorf("cannot tell which release of Go this is: %w", err)
	}
	line, _, _ := strings.Cut(string(text), "\n")
	release, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	if !slices.Contains(checked, version.Lang(release)) {
		return fmt.Errorf("cannot add the agent to a program built with %q, only with %s; choose one with GOTOOLCHAIN",
			release, strings.Join(checked, " or "))
	}
	return nil
}
