package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/sdekit/sdekit/internal/stacks"
)

//go:noinline
func callers() []uintptr {
	pcs := make([]uintptr, 3)
	return pcs[:runtime.Callers(2, pcs)]
}

func inner() []uintptr { return callers() }
func outer() []uintptr { return inner() }

func TestGoLinesAgreeWithTheRuntime(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it takes Linux's /proc")
	}
	var space Space
	defer space.Close()
	pcs := outer()
	var want []Line
	for frames := runtime.CallersFrames(pcs); len(want) < len(pcs); {
		frame, _ := frames.Next()
		want = append(want, Line{frame.Function, frame.File, frame.Line})
	}
	file, offset := space.Resolve(space.Locate(os.Getpid(), uint64(pcs[0]-1)))
	if got := file.Lines(offset); !slices.Equal(got, want) && !slices.Equal(got, want[:1]) || len(got) != inlinedAt(pcs[0]) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// inlinedAt is 3 unless the compiler was told not to inline.
func inlinedAt(pc uintptr) (calls int) {
	for frames, more := runtime.CallersFrames([]uintptr{pc, 0}), true; more; calls++ {
		_, more = frames.Next()
	}
	return calls
}

func TestOverwrittenFileLendsNoNames(t *testing.T) {
	program, err := os.ReadFile(ownProgram)
	if err != nil {
		t.Skip("it takes Linux's /proc")
	}
	var space Space
	defer space.Close()
	_, offset := space.Resolve(space.Locate(os.Getpid(), uint64(outer()[0]-1)))
	m := stacks.Mapping{End: 1 << 31, Inode: 1, Path: filepath.Join(t.TempDir(), "a")}
	run := func(contents []byte) *File {
		const pid = -1
		if err := os.WriteFile(m.Path, contents, 0o600); err != nil {
			t.Fatal(err)
		}
		space.Exec(pid)
		space.Map(pid, m)
		file, _ := space.Resolve(space.Locate(pid, offset))
		return file
	}
	first := run(program)
	if first.Lines(offset) == nil {
		t.Fatal("the copy has no names")
	}
	if second := run([]byte("something else")); second == first || first.Lines(offset) != nil {
		t.Error("the old names are still in use")
	}
	if run(program).Lines(offset) == nil {
		t.Error("the new program has no names")
	}
}

func TestSpaceFollowsProcesses(t *testing.T) {
	const parent, child = -1, -2 // which /proc does not know
	var space Space
	want := func(pid int, address uint64, path string, offset uint64) {
		t.Helper()
		file, got := space.Resolve(space.Locate(pid, address))
		if file == nil && path != "" || file != nil && (file.Path != path || got != offset) {
			t.Errorf("%#x is at %#x in %v, want %#x in %q", address, got, file, offset, path)
		}
	}
	space.Exec(parent)
	space.Map(parent, stacks.Mapping{Start: 0x1000, End: 0x4000, Offset: 0x500, Inode: 1, Path: "a"})
	space.Fork(parent, child)
	space.Map(parent, stacks.Mapping{Start: 0x2000, End: 0x3000, Inode: 2, Path: "b"})
	want(parent, 0x2010, "b", 0x10)
	want(child, 0x2010, "a", 0x1510)
	space.Exec(child)
	want(child, 0x2010, "", 0)
	space.Fork(parent, parent)
	space.Exit(parent)
	want(parent, 0x3000, "a", 0x2500)
	space.Exit(parent)
	want(parent, 0x3000, "", 0)
}

// smallTable has one function, f, of 16 bytes, whose frame is 8 bytes from its second on.
func smallTable() []byte {
	table, _ := binary.Append([]byte{0xF1, 0xFF, 0xFF, 0xFF, 0, 0, 1, 8}, binary.LittleEndian, []uint64{1, 0, 0, 72, 72, 72, 74, 80})
	table = append(table, 'f', 0, 0, 2, 1, 16, 15, 0)
	table, _ = binary.Append(table, binary.LittleEndian, []uint32{0, 12, 16, 0, 0, 0, 0, 1, 1, 1, 3, 0, 0, 4 << 24, 0, 0, 0})
	return table
}

func TestCallerIsRecoveredUntilTheFrameIsBuilt(t *testing.T) {
	f, _ := parseGoTable(smallTable()).find(0)
	for _, test := range []struct {
		machine           elf.Machine
		pc, fp, lr, wants uint64
	}{
		{elf.EM_X86_64, 0, 200, 0, 11},
		{elf.EM_X86_64, 1, 200, 0, 22},
		{elf.EM_X86_64, 4, 100, 0, 0},
		{elf.EM_AARCH64, 0, 92, 33, 33},
		{elf.EM_AARCH64, 4, 100, 33, 11},
		{elf.EM_AARCH64, 4, 92, 33, 0},
	} {
		if got := f.skippedCaller(test.pc, test.machine, stacks.Registers{SP: 100, FP: test.fp, LR: test.lr, Top: [2]uint64{11, 22}}); got != test.wants {
			t.Errorf("%+v gave %d", test, got)
		}
	}
}

func FuzzGoTable(f *testing.F) {
	f.Add(smallTable(), uint64(3))
	f.Fuzz(func(t *testing.T, table []byte, pc uint64) {
		if function, ok := parseGoTable(table).find(pc); ok {
			function.skippedCaller(pc, elf.EM_X86_64, stacks.Registers{})
			if lines := function.lines(pc, func(address uint64, _ int) []byte { return from(table, address) }); len(lines) > maxInlineDepth+1 {
				t.Errorf("got %d lines", len(lines))
			}
		}
	})
}

func FuzzFile(f *testing.F) {
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_X86_64), Version: 1, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	seed, _ := binary.Append(nil, binary.LittleEndian, header)
	seed, _ = binary.Append(seed, binary.LittleEndian, elf.Prog64{Type: uint32(elf.PT_LOAD), Vaddr: 4096, Filesz: 120})
	f.Add(seed, uint64(100))
	f.Fuzz(func(_ *testing.T, image []byte, offset uint64) {
		var file File
		file.parse(bytes.NewReader(image), false)
		file.Lines(offset)
		file.BuildID()
		file.skippedCaller(offset, stacks.Registers{})
		file.couldCall(offset, &file, offset/2)
	})
}

func FuzzMaps(f *testing.F) {
	f.Add("00400000-00452000 r-xp 00001000 08:02 173521   /usr/bin/a b\n7f00-7f10 rw-p 0 00:00 0\n1-2 r-xp 0 00:00 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range parseMaps(text) {
			if !bytes.Contains([]byte(text), []byte(m.Path)) {
				t.Errorf("made up the path %q", m.Path)
			}
		}
	})
}
