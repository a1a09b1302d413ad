//go:build !sdeoff

package papi_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

func TestREADMEExampleRuns(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	must(t, err)
	_, example, _ := strings.Cut(string(readme), "```go")
	example, _, _ = strings.Cut(example, "```")
	const header = `package main
import ("fmt"; "log"; "github.com/sdekit/sdekit/papi"; "github.com/sdekit/sdekit/sde")
func main() {`
	program := filepath.Join(t.TempDir(), "main.go")
	must(t, os.WriteFile(program, []byte(header+example+"}"), 0o600))
	if out, err := exec.Command(testenv.Tool(t, "go"), "run", program).CombinedOutput(); err != nil || string(out) != "1\n" {
		t.Errorf("%v: %s", err, out)
	}
}
