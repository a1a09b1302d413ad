package papi

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
)

// sleeper32 writes an i386 program that calls pause for ever.
func sleeper32(t *testing.T) string {
	const base, headerSize, segmentSize = 0x8048000, 52, 32
	code := []byte{0xb8, 29, 0, 0, 0, 0xcd, 0x80, 0xeb, 0xf7} // mov eax, 29; int 0x80; jmp back
	size := uint32(headerSize + segmentSize + len(code))
	image, err := binary.Append(nil, binary.LittleEndian, struct {
		elf.Header32
		elf.Prog32
	}{
		elf.Header32{
			Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS32), byte(elf.ELFDATA2LSB), 1},
			Type:  uint16(elf.ET_EXEC), Machine: uint16(elf.EM_386), Version: 1, Entry: base + headerSize + segmentSize,
			Phoff: headerSize, Ehsize: headerSize, Phentsize: segmentSize, Phnum: 1,
		},
		elf.Prog32{Type: uint32(elf.PT_LOAD), Vaddr: base, Filesz: size, Memsz: size, Flags: uint32(elf.PF_R | elf.PF_X)},
	})
	path := filepath.Join(t.TempDir(), "sleeper")
	if err == nil {
		err = os.WriteFile(path, append(image, code...), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPerfRefusesSystemCallsOfA32BitProcess(t *testing.T) {
	perftest.WithTracefs(t, func(t *testing.T) {
		const calls = "syscalls:sys_enter_pause"
		needPerf(t, calls)
		cmd := exec.Command(sleeper32(t))
		if err := cmd.Start(); err != nil {
			testenv.Missing(t, "cannot run a 32-bit program: %v", err)
		}
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
		wantPerfError(t, PID(cmd.Process.Pid), calls, ErrUnsupported, "32-bit program")
		openPerf(t, PID(cmd.Process.Pid), "raw_syscalls:sys_enter")
		openPerf(t, PID(os.Getppid()), calls)
	})
}
