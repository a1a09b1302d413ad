package hpctoolkit

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A context's flags say which words follow its fixed part, in this order.
const (
	hasFunction = 1 << iota
	hasSource
	hasPoint
)

const (
	contextSize = 0x20
	maxPath     = 4096
	unnamed     = "<unknown procedure>"
)

// A brood is the children of a context, still to be read.
type brood struct {
	parent   int32
	size, at uint64
}

func (m *meta) readContexts() {
	var waiting []brood
	add := func(parent int32, r []byte, frame profile.FrameID) {
		id, index := le.Uint32(r[0x10:]), int32(len(m.contexts))
		if _, known := m.byID[id]; known {
			m.fail("it is damaged: two contexts have the id %d", id)
		}
		m.byID[id] = index
		m.contexts = append(m.contexts, context{parent, m.tree.Child(m.contexts[parent].node, frame)})
		waiting = append(waiting, brood{index, u64(r), u64(r[8:])})
	}
	head := m.section(contextsSection, 11)
	for _, r := range m.records(u64(head), u16(head[8:]), uint64(head[10]), contextSize) {
		add(0, r, m.tree.Intern(profile.Frame{Name: m.text(r[0x18:]), Kind: profile.Entry}))
	}

	frames := map[string]profile.FrameID{} // by a context's flags, type and words
	var room, key []byte
	for len(waiting) > 0 && m.err == nil {
		next := waiting[len(waiting)-1]
		waiting, room = waiting[:len(waiting)-1], m.array(room, next.at, next.size, 1)
		for rest := room; len(rest) > 0 && m.err == nil; {
			if len(rest) < contextSize || len(rest) < contextSize+8*int(rest[0x17]) {
				m.fail("it is damaged: a context after byte %d is cut off", next.at)
				return
			}
			r := rest[:contextSize+8*int(rest[0x17])]
			key = append(append(key[:0], r[0x14], r[0x16]), r[contextSize:]...)
			frame, known := frames[string(key)]
			if !known {
				frame = m.frame(r[0x14], r[0x16], r[contextSize:])
				frames[string(key)] = frame
			}
			add(next.parent, r, frame)
			rest = rest[len(r):]
		}
	}
}

func (m *meta) frame(flags, kind byte, words []byte) profile.FrameID {
	take := func(flag byte, size int) []byte {
		if flags&flag == 0 {
			return make([]byte, size)
		} else if len(words) < size {
			m.fail("it is damaged: a context lacks the fields that it claims")
			return make([]byte, size)
		}
		taken := words[:size]
		words = words[size:]
		return taken
	}
	function, source, point := u64(take(hasFunction, 8)), take(hasSource, 16), take(hasPoint, 16)
	if kind == 0 && function != 0 {
		return m.function(function)
	}
	f := profile.Frame{File: m.path(source), Line: int32(u32(source[8:]))}
	place := fmt.Sprintf("%s:%d", path.Base(cmp.Or(f.File, "<unknown file>")), f.Line)
	if kind == 3 || f.File == "" && flags&hasPoint != 0 {
		f.Module = m.path(point)
		place = address(f.Module, point[8:])
	}
	switch kind {
	case 0:
		f.Name = unnamed
	case 1:
		f.Name, f.Kind = "loop at "+place, profile.Loop
	case 2:
		f.Name, f.Kind = place, profile.Line
	default:
		f.Name, f.Kind = place, profile.Instruction
	}
	return m.tree.Intern(f)
}

func (m *meta) function(at uint64) profile.FrameID {
	id, known := m.functions[at]
	if !known {
		r := m.record(at, 0x24)
		f := profile.Frame{Module: m.path(r[8:]), File: m.path(r[0x18:]), Line: int32(u32(r[0x20:]))}
		name, module := splitName(m.text(r))
		if name == "" {
			name = unnamed + " " + address(f.Module, r[0x10:])
		}
		f.Name, f.Module = name, cmp.Or(f.Module, module)
		id = m.tree.Intern(f)
		m.functions[at] = id
	}
	return id
}

// path follows a pointer to a file or module, which may be null.
func (m *meta) path(pointer []byte) string {
	at := u64(pointer)
	if at == 0 {
		return ""
	} else if at > m.size || m.size-at < 16 {
		m.fail("it is damaged: it has no file or module at byte %d", at)
		return ""
	}
	text := m.text(m.whole[at+8:])
	return text[max(0, len(text)-maxPath):]
}

func address(module string, offset []byte) string {
	return fmt.Sprintf("%s+%#x", path.Base(cmp.Or(module, "<unknown module>")), u64(offset))
}

// splitName makes MPI_Send and libmpi.so of "PMPI_Send [libmpi.so]". A function that
// is known only by its address keeps its module, which tells it from others.
func splitName(full string) (name, module string) {
	name = full
	if i := strings.LastIndex(full, " ["); i > 0 && strings.HasSuffix(full, "]") && !strings.HasPrefix(full, "<unknown") {
		if inside := full[i+2 : len(full)-1]; inside != "" && !strings.ContainsAny(inside, " :[") {
			name, module = full[:i], inside
		}
	}
	if strings.HasPrefix(name, "PMPI_") || strings.HasPrefix(name, "pmpi_") {
		name = name[1:]
	}
	return name, module
}
