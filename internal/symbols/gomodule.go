package symbols

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
)

// Places, in words, in the runtime's description of a module.
const (
	moduleNames    = 1
	moduleText     = 22
	moduleFuncData = 40
	moduleWords    = 56
)

// loadGoTable returns nil unless the file is a Go program.
func (f *File) loadGoTable(own bool) *goTable {
	section := cmp.Or(f.elf.Section(".gopclntab"), f.elf.Section(".data.rel.ro.gopclntab"))
	if section == nil {
		return nil
	}
	var data []byte
	if own {
		data = from(mapOwnProgram(), section.Offset)
		data = data[:min(section.Size, uint64(len(data)))]
	} else {
		data, _ = section.Data()
	}
	t := parseGoTable(data)
	if t == nil {
		return nil
	}
	// A stripped program names nothing, but its module begins with pointers into the table.
	names := section.Addr + uint64(len(data)-len(t.names))
	module := f.relocated(cmp.Or(f.elf.Section(".go.module"), f.elf.Section(".noptrdata")))
	for ; len(module) > 0; module = from(module, t.wordSize) {
		if t.word(module, 0) != section.Addr || t.word(module, moduleNames) != names {
			continue
		}
		t.text, t.funcData = t.word(module, moduleText), t.word(module, moduleFuncData)
		// Since Go 1.26 its place varies, but the end of the table follows it.
		for i := uint64(moduleFuncData); i < moduleWords; i++ {
			if t.word(module, i+1) == section.Addr+section.Size && t.word(module, i)-section.Addr < section.Size {
				t.funcData = t.word(module, i)
				break
			}
		}
		return t
	}
	return nil
}

// relocated returns a section's data, with the pointers that a position-independent
// program leaves to its loader.
func (f *File) relocated(section *elf.Section) []byte {
	if section == nil {
		return nil
	}
	data, _ := section.Data()
	for _, s := range f.elf.Sections {
		if s.Type != elf.SHT_RELA || f.elf.Class != elf.ELFCLASS64 { //nolint:misspell // it is ELF's name
			continue
		}
		const entrySize = 24
		for entries, _ := s.Data(); len(entries) >= entrySize; entries = entries[entrySize:] {
			if place := from(data, binary.LittleEndian.Uint64(entries)-section.Addr); len(place) >= 8 {
				copy(place, entries[16:entrySize])
			}
		}
	}
	return data
}
