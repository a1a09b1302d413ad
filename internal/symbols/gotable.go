package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"sort"

	"github.com/sdekit/sdekit/internal/stacks"
)

// A goTable is the runtime's table of functions, as Go has laid it out since
// 1.20. Package debug/gosym reads neither its inlined calls nor its frame sizes.
type goTable struct {
	names, units, files, values, functions []byte

	count    int
	quantum  uint64 // of instruction lengths
	wordSize uint64
	text     uint64 // the address that entries count from
	funcData uint64 // the address that a function's data counts from
}

const goTableMagic = 0xFFFFFFF1

// Offsets in a function's record.
const (
	fieldName       = 4
	fieldFrameSizes = 16
	fieldFiles      = 20
	fieldLines      = 24
	fieldTableCount = 28
	fieldUnit       = 32
	fieldFlags      = 40 // its kind, flags, padding and number of data
	fieldTables     = 44
)

const (
	inlineIndexTable = 2
	inlineTreeData   = 3
	inlinedCallSize  = 16
	maxInlineDepth   = 256

	// The function is the root of a stack, or switches stacks.
	unusualFrameFlags = (1 | 2) << 8
)

func parseGoTable(data []byte) *goTable {
	if len(data) < 8 || u32(data, 0) != goTableMagic || data[7] != 4 && data[7] != 8 {
		return nil
	}
	t := &goTable{quantum: uint64(data[6]), wordSize: uint64(data[7])}
	part := func(field uint64) []byte { return from(data, t.word(data[8:], field)) }
	t.names, t.units, t.files, t.values, t.functions = part(3), part(4), part(5), part(6), part(7)
	t.count = int(min(t.word(data[8:], 0), uint64(len(t.functions)/8)))
	return t
}

func (t *goTable) word(data []byte, index uint64) uint64 {
	word := uint64(u32(data, index*t.wordSize))
	if t.wordSize == 8 {
		word |= uint64(u32(data, index*8+4)) << 32
	}
	return word
}

type goFunction struct {
	*goTable
	record []byte
	entry  uint64
}

// find returns the function at pc. The table may be nil.
func (t *goTable) find(pc uint64) (f goFunction, ok bool) {
	if t == nil {
		return f, false
	}
	entry := func(i int) uint64 { return t.text + uint64(u32(t.functions, 8*uint64(i))) }
	// One more entry marks the end of the last function.
	i := sort.Search(t.count+1, func(i int) bool { return entry(i) > pc }) - 1
	if i < 0 || i == t.count {
		return f, false
	}
	return goFunction{t, from(t.functions, uint64(u32(t.functions, 8*uint64(i)+4))), entry(i)}, true
}

func (f goFunction) field(offset uint64) uint64 { return uint64(u32(f.record, offset)) }

// valueAt decodes the table that a field refers to, up to pc. It returns -1 if there is no value.
func (f goFunction) valueAt(field, pc uint64) int32 {
	if f.field(field) == 0 {
		return -1
	}
	table, value := from(f.values, f.field(field)), int32(-1)
	for end := f.entry; ; {
		change, n := binary.Varint(table)
		if n <= 0 || change == 0 && end != f.entry {
			return -1
		}
		length, m := binary.Uvarint(table[n:])
		if m <= 0 {
			return -1
		}
		table, value, end = table[n+m:], value+int32(change), end+length*f.quantum
		if pc < end {
			return value
		}
	}
}

func textAt(data []byte, offset uint32) string {
	text, _, _ := bytes.Cut(from(data, uint64(offset)), []byte{0})
	return string(text)
}

func (f goFunction) line(name uint32, pc uint64) Line {
	line := Line{Function: textAt(f.names, name), Line: int(max(f.valueAt(fieldLines, pc), 0))}
	if file := f.valueAt(fieldFiles, pc); file >= 0 {
		line.File = textAt(f.files, u32(f.units, 4*(f.field(fieldUnit)+uint64(file))))
	}
	return line
}

func (f goFunction) lines(pc uint64, read func(address uint64, n int) []byte) (lines []Line) {
	tables, data := f.field(fieldTableCount), f.field(fieldFlags)>>24
	tree := f.funcData + f.field(fieldTables+4*(tables+inlineTreeData))
	for tables > inlineIndexTable && data > inlineTreeData && len(lines) < maxInlineDepth {
		index := f.valueAt(fieldTables+4*inlineIndexTable, pc)
		if index < 0 {
			break
		}
		call := read(tree+uint64(index)*inlinedCallSize, inlinedCallSize)
		if call == nil {
			break
		}
		lines = append(lines, f.line(u32(call, 4), pc))
		pc = f.entry + uint64(u32(call, 8))
	}
	return append(lines, f.line(u32(f.record, fieldName), pc))
}

// skippedCaller returns the function's return address if the frame pointer is
// not its own at pc: it needs no frame, or is building or leaving one.
func (f goFunction) skippedCaller(pc uint64, machine elf.Machine, r stacks.Registers) uint64 {
	size := f.valueAt(fieldFrameSizes, pc)
	switch {
	case size < 0 || f.field(fieldFlags)&unusualFrameFlags != 0:
		return 0
	case size == 0:
		return entryReturn(r)
	case machine == elf.EM_X86_64 && size == 8 && r.FP != r.SP:
		return r.Top[1]
	case machine == elf.EM_AARCH64 && r.FP == r.SP+uint64(size)-8:
		return r.Top[0]
	default:
		return 0
	}
}
