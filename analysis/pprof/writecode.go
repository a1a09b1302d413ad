package pprof

import (
	"cmp"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A step is a context as the innermost call of a stack.
type step struct {
	address  uint32
	function profile.FrameID
	caller   profile.Node
}

// A place is a frame within a function, or the function itself.
type place struct{ function, frame profile.FrameID }

// A codeEncoder numbers mappings, functions and addresses, and writes each when it is first used.
type codeEncoder struct {
	*encoder
	frames    []profile.Frame
	mappings  map[string]uint64
	functions map[profile.Frame]uint64
	addresses map[place]uint32
}

func (e *encoder) addCode(tree *profile.Tree) []step {
	c := codeEncoder{e, tree.Frames(), map[string]uint64{}, map[profile.Frame]uint64{}, map[place]uint32{}}
	steps := make([]step, tree.Len())
	for n := profile.Node(1); int(n) < len(steps); n++ {
		parent, id, frame := tree.Parent(n), tree.FrameID(n), tree.Frame(n)
		s := step{function: id, caller: parent}
		if frame.Kind != profile.Function && frame.Kind != profile.Entry && parent != profile.Root {
			if s = steps[parent]; frame.Line == 0 {
				steps[n] = s
				continue
			}
		}
		s.address = c.address(place{s.function, id})
		steps[n] = s
	}
	return steps
}

func (c *codeEncoder) address(p place) uint32 {
	if id, known := c.addresses[p]; known {
		return id
	}
	id := uint32(len(c.addresses) + 1)
	c.addresses[p] = id
	function, line := c.frames[p.function], int32(0)
	if inner := c.frames[p.frame]; p.frame != p.function {
		if line = inner.Line; cmp.Or(inner.File, function.File) != function.File {
			function.File, function.Line = inner.File, 0
		}
	}
	location := record{anyID: uint64(id), locationMapping: c.mapping(function.Module)}.encode()
	c.emit(fieldLocation, appendBytes(location, locationLine, record{lineFunction: c.function(function), lineNumber: uint64(line)}.encode()))
	return id
}

func (c *codeEncoder) function(f profile.Frame) uint64 {
	if c.functions[f] == 0 {
		c.functions[f] = uint64(len(c.functions) + 1)
		c.emit(fieldFunction, record{anyID: c.functions[f], functionName: c.text(f.Name), functionFile: c.text(f.File), functionStartAt: uint64(f.Line)}.encode())
	}
	return c.functions[f]
}

func (c *codeEncoder) mapping(module string) uint64 {
	if c.mappings[module] == 0 {
		c.mappings[module] = uint64(len(c.mappings) + 1)
		c.emit(fieldMapping, record{anyID: c.mappings[module], mappingFile: c.text(module), mappingHasFunctions: 1}.encode())
	}
	return c.mappings[module]
}
