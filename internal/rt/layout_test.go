//go:build linux && amd64 && !go1.28 && !purego && !race

package rt

import (
	"debug/dwarf"
	"debug/macho"
	"debug/pe"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

// Programs for other systems cannot run here, so their debug information stands in.
func TestGoroutineIDOffsetOnOtherSystems(t *testing.T) {
	if os.Getenv("SDEKIT_CI") == "" {
		t.Skip("it builds the runtime for other systems, which only CI waits for")
	}
	dir := t.TempDir()
	source, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "program")
	if err := os.WriteFile(source, []byte("package main\nfunc main() {}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for system, cpu := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		build := exec.Command(testenv.Tool(t, "go"), "build", "-o", program, source)
		build.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+cpu)
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if got := idOffsetIn(t, system, program); got != offsetGID {
			t.Errorf("on %s the id is at %d", system, got)
		}
	}
}

func idOffsetIn(t *testing.T, system, program string) int64 {
	var file interface {
		DWARF() (*dwarf.Data, error)
		Close() error
	}
	var err error
	if system == "darwin" {
		file, err = macho.Open(program)
	} else {
		file, err = pe.Open(program)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		t.Fatal(err)
	}
	inG := false
	for entries := data.Reader(); ; {
		e, err := entries.Next()
		if e == nil {
			t.Fatalf("runtime.g has no goid: %v", err)
		}
		if e.Tag != dwarf.TagMember {
			inG = e.Tag == dwarf.TagStructType && e.Val(dwarf.AttrName) == "runtime.g"
		} else if inG && e.Val(dwarf.AttrName) == "goid" {
			return e.Val(dwarf.AttrDataMemberLoc).(int64)
		}
	}
}
