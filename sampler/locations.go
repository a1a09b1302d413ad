package sampler

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/symbols"
)

// ownLocations returns what symbolises a path of this process. One that was
// taken inside an update begins with the instrumentation's calls, which go.
func (b *builder) ownLocations(inUpdate bool) func(pcs []uint64) []*profile.Location {
	return func(pcs []uint64) (stack []*profile.Location) {
		for len(pcs) > 0 {
			found := b.ownLocation(ownKey{pcs[0], len(stack) == 0, inUpdate && len(stack) == 0})
			if found.location != nil {
				stack = append(stack, found.location)
			}
			// The runtime's walks repeat the calls that were inlined around a pc.
			pcs = pcs[1:]
			for _, outer := range found.inlinedAt {
				if len(pcs) > 0 && pcs[0] == outer {
					pcs = pcs[1:]
				}
			}
		}
		return stack
	}
}

type ownKey struct {
	pc             uint64
	leaf, inUpdate bool
}

type ownLocation struct {
	location  *profile.Location // nil if it has nothing to show
	inlinedAt []uint64
}

func (b *builder) ownLocation(key ownKey) ownLocation {
	found, known := b.own[key]
	if known {
		return found
	}
	switch frames := framesAt(uintptr(key.pc)); {
	case key.pc < firstRealPC:
		found.location = b.namedLocation(nodeAt[key.pc])
	case len(frames) == 0:
		file, offset := b.ownSpace.Resolve(b.ownSpace.Locate(b.self.PID, key.pc-1))
		found.location = b.fileLocation(file, offset, key.leaf)
	default:
		var lines []symbols.Line
		for _, frame := range frames {
			found.inlinedAt = append(found.inlinedAt, uint64(frame.PC)+1)
			if !key.inUpdate || len(lines) > 0 || !isInstrumentation(frame) {
				lines = append(lines, symbols.Line{Function: frame.Function, File: frame.File, Line: frame.Line})
			}
		}
		found.inlinedAt = found.inlinedAt[1:]
		program, _ := os.Executable() // it is only a caption
		found.location = b.location(b.mapping(program, nil), key.pc-1, lines, key.leaf)
	}
	b.own[key] = found
	return found
}

// framesAt returns the calls of Go code at a return address, from the innermost inlined one.
func framesAt(pc uintptr) (all []runtime.Frame) {
	// Given a lone pc, the runtime would leave out the calls around the innermost.
	frames := runtime.CallersFrames([]uintptr{pc, 0})
	for frame, _ := frames.Next(); frame.Function != ""; frame, _ = frames.Next() {
		all = append(all, frame)
	}
	return all
}

var module = strings.TrimSuffix(reflect.TypeFor[Sampler]().PkgPath(), "sampler")

// isPlumbing reports whether a function carries updates to the sampler.
func isPlumbing(frame runtime.Frame) bool {
	name, ours := strings.CutPrefix(frame.Function, module)
	return ours && slices.ContainsFunc([]string{"sampler.(*pushSource).", "internal/registry.", "internal/rt."}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
}

func isInstrumentation(frame runtime.Frame) bool {
	return isPlumbing(frame) || strings.HasPrefix(frame.Function, module+"sde.")
}

// countOwnCalls returns how many of a stack's first addresses hold nothing but plumbing.
func countOwnCalls(stack []uintptr) (n int) {
	for ; n < len(stack); n++ {
		if frames := framesAt(stack[n]); len(frames) == 0 || !isPlumbing(frames[len(frames)-1]) {
			break
		}
	}
	return n
}

// foreignLocations returns what symbolises a path of places in other programs.
func (b *builder) foreignLocations(resolve func(symbols.Place) (*symbols.File, uint64)) func(pcs []uint64) []*profile.Location {
	known := map[ownKey]*profile.Location{}
	return func(places []uint64) (stack []*profile.Location) {
		for _, place := range places {
			key := ownKey{pc: place, leaf: len(stack) == 0}
			location, ok := known[key]
			if place < firstRealPC {
				location = b.namedLocation(nodeAt[place])
			} else if !ok {
				file, offset := resolve(place)
				location = b.fileLocation(file, offset, key.leaf)
				known[key] = location
			}
			if location != nil {
				stack = append(stack, location)
			}
		}
		return stack
	}
}

// fileLocation names code that has no symbol after its file, which may be nil.
func (b *builder) fileLocation(file *symbols.File, offset uint64, leaf bool) *profile.Location {
	if file == nil {
		return b.namedLocation(nodeUnknown)
	}
	lines := file.Lines(offset)
	if lines == nil {
		lines = []symbols.Line{{Function: "[" + strings.Trim(filepath.Base(cmp.Or(file.Path, "anon")), "[]") + "]"}}
	}
	return b.location(b.mapping(file.Path, file), offset, lines, leaf)
}

func (b *builder) namedLocation(name string) *profile.Location {
	if b.named[name] == nil {
		b.named[name] = b.location(nil, 0, []symbols.Line{{Function: name}}, true)
	}
	return b.named[name]
}

var wrapperName = regexp.MustCompile(`^runtime\.goexit$|\.(go|defer)wrap\d+$`)

// location leaves out the functions that Go's own profiles do, unless the cost
// is theirs. It returns nil if none remains.
func (b *builder) location(mapping *profile.Mapping, address uint64, lines []symbols.Line, leaf bool) *profile.Location {
	location := &profile.Location{ID: uint64(len(b.profile.Location) + 1), Mapping: mapping, Address: address}
	for i, line := range lines {
		if leaf && i == 0 || line.File != "<autogenerated>" && !wrapperName.MatchString(line.Function) {
			location.Line = append(location.Line, profile.Line{Function: b.function(line), Line: int64(line.Line)})
		}
	}
	if location.Line == nil {
		return nil
	}
	b.profile.Location = append(b.profile.Location, location)
	return location
}

func (b *builder) function(line symbols.Line) *profile.Function {
	line.Line = 0
	if b.functions[line] == nil {
		function := &profile.Function{ID: uint64(len(b.functions) + 1), Name: line.Function, Filename: line.File}
		// Given a system name, pprof demangles it, and strips whatever is in parentheses.
		if strings.HasPrefix(line.Function, "_Z") || strings.HasPrefix(line.Function, "_R") {
			function.SystemName = line.Function
		}
		b.functions[line] = function
		b.profile.Function = append(b.profile.Function, function)
	}
	return b.functions[line]
}

// mapping says that the file, which may be nil, is symbolised, so that pprof does not look for it.
func (b *builder) mapping(path string, file *symbols.File) *profile.Mapping {
	if b.mappings[path] == nil {
		m := &profile.Mapping{
			ID: uint64(len(b.mappings) + 1), File: path,
			HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
		}
		if file != nil {
			m.BuildID = file.BuildID()
		}
		b.mappings[path] = m
		b.profile.Mapping = append(b.profile.Mapping, m)
	}
	return b.mappings[path]
}
