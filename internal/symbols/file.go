// Package symbols names the addresses of running programs: Go code from the
// runtime's own tables, which stripping leaves, and other code from ELF symbols
// and DWARF. It reads little-endian ELF files.
package symbols

import (
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"io"
	"os"
	"sync"

	"github.com/sdekit/sdekit/internal/stacks"
)

// A Line is a place in source code. Its File may be unknown.
type Line struct {
	Function, File string
	Line           int
}

// A File is a program or a library. One that cannot be read has only its path.
// Its methods take offsets in the file.
type File struct {
	Path string

	handle  *os.File
	opened  os.FileInfo // as it was then
	buildID string
	elf     *elf.File
	golang  func() *goTable
	native  func() *nativeTable
}

// openFile keeps the file open, since it may be deleted before its names are wanted.
func openFile(path, via string) *File {
	f := &File{Path: path}
	if info, err := os.Stat(via); err != nil || !info.Mode().IsRegular() {
		return f
	}
	if f.handle, _ = os.Open(via); f.handle != nil {
		f.opened, _ = f.handle.Stat()
		f.parse(f.handle, via == ownProgram)
		f.buildID = f.readBuildID()
	}
	return f
}

// overwritten reports whether the file has other contents than when it was
// opened, as after cp, which keeps the inode.
func (f *File) overwritten() bool {
	if f.opened == nil {
		return false
	}
	now, err := f.handle.Stat()
	if err != nil || now.Size() == f.opened.Size() && now.ModTime().Equal(f.opened.ModTime()) {
		return false
	}
	return f.buildID == "" || f.readBuildID() != f.buildID
}

func (f *File) parse(r io.ReaderAt, own bool) {
	parsed := unlessMalformed(func() *elf.File {
		parsed, _ := elf.NewFile(r)
		return parsed
	})
	if parsed == nil || parsed.Data != elf.ELFDATA2LSB {
		return
	}
	f.elf = parsed
	f.golang = sync.OnceValue(func() *goTable { return unlessMalformed(func() *goTable { return f.loadGoTable(own) }) })
	f.native = sync.OnceValue(func() *nativeTable { return unlessMalformed(f.loadNativeTable) })
}

// unlessMalformed returns the zero value if read panics, as package debug/elf and
// package debug/dwarf say that they may on a malformed file.
func unlessMalformed[T any](read func() T) (result T) {
	defer func() { _ = recover() }()
	return read()
}

// address returns the address that the linker gave to an offset, or 0.
func (f *File) address(offset uint64) uint64 {
	if f.elf != nil {
		for _, p := range f.elf.Progs {
			if p.Type == elf.PT_LOAD && offset-p.Off < p.Filesz {
				return offset - p.Off + p.Vaddr
			}
		}
	}
	return 0
}

// read returns n bytes at an address, or nil.
func (f *File) read(address uint64, n int) []byte {
	for _, p := range f.elf.Progs {
		if p.Type == elf.PT_LOAD && address-p.Vaddr < p.Filesz {
			data := make([]byte, n)
			if _, err := p.ReadAt(data, int64(address-p.Vaddr)); err == nil {
				return data
			}
		}
	}
	return nil
}

// Lines returns the source of an instruction, from the innermost inlined call, or nil.
func (f *File) Lines(offset uint64) []Line {
	pc := f.address(offset)
	if pc == 0 || f.overwritten() {
		return nil
	}
	if function, ok := f.golang().find(pc); ok {
		return function.lines(pc, f.read)
	}
	return f.native().lines(pc)
}

// BuildID returns the file's GNU build id in hexadecimal, if it has one.
func (f *File) BuildID() string { return f.buildID }

func (f *File) readBuildID() string {
	const header = 16 // three lengths and "GNU"
	if f.elf != nil {
		if section := f.elf.Section(".note.gnu.build-id"); section != nil && section.Size > header && section.Size < 256 {
			if note := f.read(section.Addr, int(section.Size)); note != nil {
				return hex.EncodeToString(note[header:])
			}
		}
	}
	return ""
}

// A caller is a return address that the chain of frame pointers passes over.
type caller struct {
	pc    uint64 // 0 for none
	guess bool   // it has to be checked against the code that it points to
}

// skippedCaller returns the caller of a function that has no frame at the offset.
func (f *File) skippedCaller(offset uint64, r stacks.Registers) caller {
	pc := f.address(offset)
	if pc == 0 {
		return caller{pc: entryReturn(r), guess: true}
	}
	if function, ok := f.golang().find(pc); ok {
		return caller{pc: function.skippedCaller(pc, f.elf.Machine, r)}
	}
	return caller{pc: entryReturn(r), guess: true}
}

// entryReturn is the return address of a function that has pushed nothing.
func entryReturn(r stacks.Registers) uint64 {
	if r.LR != 0 {
		return r.LR
	}
	return r.Top[0]
}

// u32 returns the number at an offset, or 0 if data is too short.
func u32(data []byte, offset uint64) uint32 {
	if data = from(data, offset); len(data) >= 4 {
		return binary.LittleEndian.Uint32(data)
	}
	return 0
}

func from(data []byte, offset uint64) []byte { return data[min(offset, uint64(len(data))):] }
