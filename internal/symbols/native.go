package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sort"
	"sync"
)

// A nativeTable names the code that is not Go's.
type nativeTable struct {
	functions []nativeFunction // by entry
	debug     func() *dwarf.Data
}

type nativeFunction struct {
	name        string
	entry, size uint64
}

func (f *File) loadNativeTable() *nativeTable {
	t := &nativeTable{debug: sync.OnceValue(func() *dwarf.Data {
		data, _ := f.elf.DWARF()
		return data
	})}
	// A file may lack either kind of symbol.
	static, _ := f.elf.Symbols()
	dynamic, _ := f.elf.DynamicSymbols()
	for _, s := range slices.Concat(static, dynamic) {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size > 0 && s.Section != elf.SHN_UNDEF {
			t.functions = append(t.functions, nativeFunction{s.Name, s.Value, s.Size})
		}
	}
	// Of several names for one function, the shortest tends to be the public one.
	slices.SortFunc(t.functions, func(a, b nativeFunction) int {
		return cmp.Or(cmp.Compare(a.entry, b.entry), cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
	t.functions = slices.CompactFunc(t.functions, func(a, b nativeFunction) bool { return a.entry == b.entry })
	return t
}

// find returns the function at pc. The table may be nil.
func (t *nativeTable) find(pc uint64) (f nativeFunction, ok bool) {
	if t == nil {
		return f, false
	}
	i := sort.Search(len(t.functions), func(i int) bool { return t.functions[i].entry > pc }) - 1
	if i < 0 || pc-t.functions[i].entry >= t.functions[i].size {
		return f, false
	}
	return t.functions[i], true
}

func (t *nativeTable) lines(pc uint64) []Line {
	function, ok := t.find(pc)
	if !ok {
		return nil
	}
	if lines := unlessMalformed(func() []Line { return sourceLines(t.debug(), function.name, pc) }); lines != nil {
		return lines
	}
	return []Line{{Function: function.name}}
}

// sourceLines returns nil if the debugging data, which may be nil, does not cover pc.
func sourceLines(data *dwarf.Data, function string, pc uint64) []Line {
	if data == nil {
		return nil
	}
	entries := data.Reader()
	unit, err := entries.SeekPC(pc)
	if err != nil {
		return nil
	}
	var row dwarf.LineEntry
	table, _ := data.LineReader(unit)
	if table == nil || !seekRow(table, pc, &row) {
		return nil
	}
	lines := []Line{{Function: function}}
	for _, call := range inlinedCalls(data, entries, pc) {
		site := &lines[len(lines)-1]
		if file, _ := call.Val(dwarf.AttrCallFile).(int64); uint64(file) < uint64(len(table.Files())) && table.Files()[file] != nil {
			site.File = table.Files()[file].Name
		}
		line, _ := call.Val(dwarf.AttrCallLine).(int64)
		site.Line = int(line)
		lines = append(lines, Line{Function: nameOf(data, call)})
	}
	slices.Reverse(lines)
	lines[0].File, lines[0].Line = row.File.Name, row.Line
	return lines
}

// seekRow does not use the table's SeekPC, which takes its sequences to be in order.
func seekRow(table *dwarf.LineReader, pc uint64, row *dwarf.LineEntry) bool {
	row.EndSequence = true
	for next := new(dwarf.LineEntry); table.Next(next) == nil; *row = *next {
		if !row.EndSequence && row.Address <= pc && pc < next.Address {
			return row.File != nil
		}
	}
	return false
}

// inlinedCalls reads the rest of a unit, and returns the calls around pc from the outermost.
func inlinedCalls(data *dwarf.Data, entries *dwarf.Reader, pc uint64) (calls []*dwarf.Entry) {
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return calls
		}
		if entry.Tag != dwarf.TagSubprogram && entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := data.Ranges(entry)
		if !slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] }) {
			entries.SkipChildren()
		} else if entry.Tag == dwarf.TagInlinedSubroutine {
			calls = append(calls, entry)
		}
	}
}

// nameOf follows an inlined call to the function's declaration.
func nameOf(data *dwarf.Data, entry *dwarf.Entry) string {
	for hops := 0; entry != nil && hops < 4; hops++ {
		if name, ok := cmp.Or(entry.Val(dwarf.AttrLinkageName), entry.Val(dwarf.AttrName)).(string); ok {
			return name
		}
		origin, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		entries := data.Reader()
		entries.Seek(origin)
		entry, _ = entries.Next()
	}
	return "(inlined)"
}
