package pprof

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// An address is what pprof calls a location: a place in the code, with the calls inlined there.
type address struct {
	from, to int32 // its frames, outermost first; there is always one
	kept     int32 // where those end that drop_frames leaves
}

// code has a profile's addresses by their ids.
type code struct {
	frames []profile.FrameID
	dense  []address // nearly every writer counts from 1
	sparse map[uint64]address
}

func (c *code) at(id uint64) address {
	if id < uint64(len(c.dense)) {
		return c.dense[id]
	}
	return c.sparse[id]
}

// appendPath appends a stack's frames, outermost first. As in pprof, a frame that
// is dropped takes its callees with it, unless all its callers are dropped too.
func (c *code) appendPath(path []profile.FrameID, stack []uint64) ([]profile.FrameID, error) {
	start, belowKept := len(path), false
	for i := len(stack) - 1; i >= 0; i-- {
		a := c.at(stack[i])
		switch {
		case a.to == 0:
			return nil, fmt.Errorf("a sample refers to address %d, which is not defined", stack[i])
		case a.kept == a.to:
			belowKept = true
		case belowKept:
			i, a.to = 0, a.kept
		case a.kept > a.from:
			a.to = a.kept
		}
		if a.to == a.from+1 { // the usual case, for which a copy costs more
			path = append(path, c.frames[a.from])
		} else {
			path = append(path, c.frames[a.from:a.to]...)
		}
		if len(path)-start > MaxDepth {
			return nil, errTooDeep
		}
	}
	return path, nil
}

// A resolver turns addresses into frames.
type resolver struct {
	*file
	code
	tree       *profile.Tree
	withLines  bool
	drop, keep *regexp.Regexp
	modules    map[uint64]string
	byID       map[uint64]*function
	nameless   int
	lines      []record
}

type function struct {
	profile.Frame
	id      profile.FrameID // 0 until it is used
	dropped bool
}

func (f *file) resolve(b *profile.Builder, withLines bool) (*code, error) {
	r := resolver{file: f, tree: b.Tree, withLines: withLines, modules: map[uint64]string{}, byID: make(map[uint64]*function, len(f.functions))}
	r.dense, r.sparse = make([]address, len(f.locations)+1), map[uint64]address{}
	for field, pattern := range map[int]**regexp.Regexp{fieldDropFrames: &r.drop, fieldKeepFrames: &r.keep} {
		if text := f.text(f.numbers[field]); text != "" {
			var err error
			if *pattern, err = regexp.Compile("^(" + text + ")$"); err != nil {
				return nil, fmt.Errorf("its pattern of frames to drop or keep: %w", err)
			}
		}
	}
	for _, m := range f.mappings {
		r.modules[m[anyID]] = f.text(m[mappingFile])
	}
	for _, fn := range f.functions {
		name := cmp.Or(f.text(fn[functionName]), f.text(fn[functionSystemName]))
		frame := profile.Frame{Name: name, File: f.text(fn[functionFile]), Line: int32(fn[functionStartAt])}
		r.byID[fn[anyID]] = &function{Frame: frame, dropped: r.drops(name)}
	}
	for _, location := range f.locations {
		if err := r.add(location); err != nil {
			return nil, err
		}
	}
	if r.nameless > 0 {
		b.Notes = append(b.Notes, fmt.Sprintf("%d of %d addresses have no function name, and count under their file's", r.nameless, len(f.locations)))
	}
	return &r.code, f.err
}

// signature finds a name without its list of arguments.
var signature = regexp.MustCompile(`^\.?((?:\(anonymous namespace\)|operator\(\)|[^(])*)`)

func (r *resolver) drops(name string) bool {
	if r.drop == nil || name == "" {
		return false
	}
	name = signature.FindStringSubmatch(name)[1]
	return r.drop.MatchString(name) && (r.keep == nil || !r.keep.MatchString(name))
}

func (r *resolver) add(location []byte) error {
	var l record
	m := message{rest: location}
	for r.lines = r.lines[:0]; m.next() && m.err == nil; {
		if m.field < locationLine {
			l[m.field] = m.value
		} else if m.field == locationLine {
			var line record
			line, m.err = parseRecord(m.bytes)
			if r.lines = append(r.lines, line); len(r.lines) > MaxDepth {
				return errTooDeep
			}
		}
	}
	id, module := l[anyID], r.modules[l[locationMapping]]
	switch {
	case m.err != nil:
		return m.err
	case r.at(id).to != 0:
		return fmt.Errorf("address %d is defined twice", id)
	case len(r.frames) > 2*maxEntries:
		return errTooManyEntries
	}

	a := address{from: int32(len(r.frames)), kept: -1}
	for _, line := range slices.Backward(r.lines) {
		fn := r.byID[line[lineFunction]]
		if fn == nil {
			return fmt.Errorf("address %d refers to function %d, which is not defined", id, line[lineFunction])
		}
		if fn.dropped && a.kept < 0 {
			a.kept = int32(len(r.frames))
		}
		if fn.Name != "" {
			r.addCall(fn, int32(line[lineNumber]), module)
		}
	}
	if int(a.from) == len(r.frames) {
		r.addNameless(l[locationAddress], module)
	}
	if a.to = int32(len(r.frames)); a.kept < 0 {
		a.kept = a.to
	}
	if id < uint64(len(r.dense)) {
		r.dense[id] = a
	} else {
		r.sparse[id] = a
	}
	return nil
}

func (r *resolver) addCall(fn *function, line int32, module string) {
	if fn.id == 0 {
		fn.Module = module
		fn.id = r.tree.Intern(fn.Frame)
	}
	r.frames = append(r.frames, fn.id)
	if r.withLines && line > 0 {
		name := fmt.Sprintf("%s:%d", base(cmp.Or(fn.File, fn.Name)), line)
		r.frames = append(r.frames, r.tree.Intern(profile.Frame{Name: name, File: fn.File, Line: line, Kind: profile.Line}))
	}
}

func (r *resolver) addNameless(pc uint64, module string) {
	r.nameless++
	name := "<unknown>"
	if module != "" {
		name = "[" + base(module) + "]"
	}
	r.frames = append(r.frames, r.tree.Intern(profile.Frame{Name: name, Module: module}))
	if r.withLines {
		r.frames = append(r.frames, r.tree.Intern(profile.Frame{Name: fmt.Sprintf("%#x", pc), Module: module, Kind: profile.Instruction}))
	}
}

// base takes the paths of any system.
func base(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }
