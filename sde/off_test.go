//go:build sdeoff

package sde_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/sde"
)

func TestOffHoldsAndAllocatesNothing(t *testing.T) {
	var sum float64
	if n := testing.AllocsPerRun(10, func() { sum += useEverything(sde.NewLibrary("off")) }); n != 0 || sum != 0 {
		t.Errorf("%v allocations, and the handles hold %v", n, sum)
	}
}

func TestOffLeavesNoCallInAProgram(t *testing.T) {
	goTool, program := testenv.Tool(t, "go"), filepath.Join(t.TempDir(), "program")
	for tags, wantCalls := range map[string]bool{"sdeoff": false, "": true} {
		if out, err := exec.Command(goTool, "build", "-tags="+tags, "-o", program, "./testdata/program").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		code, err := exec.Command(goTool, "tool", "objdump", "-s", `^main\.work$`, program).Output()
		if err != nil || len(code) == 0 {
			t.Fatalf("no code for main.work: %v", err)
		}
		if strings.Contains(string(code), "sdekit/sdekit/") != wantCalls {
			t.Errorf("with the tags %q, main.work is:\n%s", tags, code)
		}
	}
}
