package load

import (
	"io"
	"os"
	"strings"

	"github.com/sdekit/sdekit/analysis/caliper"
	"github.com/sdekit/sdekit/analysis/cube"
	"github.com/sdekit/sdekit/analysis/folded"
	"github.com/sdekit/sdekit/analysis/gotrace"
	"github.com/sdekit/sdekit/analysis/hpctoolkit"
	"github.com/sdekit/sdekit/analysis/otf2"
	"github.com/sdekit/sdekit/analysis/paraver"
	"github.com/sdekit/sdekit/analysis/pprof"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/store"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/waits"
)

// headSize is how much of a file, once unzipped, a format is recognised by.
const headSize = 4096

// A format is a kind of input. It is recognised by a file's head or as a folder, or both,
// and has one of the ways to read it.
type format struct {
	kind string

	head   func(head []byte) bool
	folder func(dir string) bool // if head is set too, a profile's file stands for its folder

	read func(io.Reader) (*profile.Profile, error) // from unzipped bytes, which may come through a pipe
	open func(path string) (profile.Source, error) // the source is closed if it is an io.Closer; errors name the path

	readLines func(io.Reader) (*profile.Profile, error) // read with source lines, where those cost extra

	trace func(window trace.Window, paths ...string) (trace.Reader, error) // of a run's processes together; see tracer and cut
}

// formats are tried in order, so those with the vaguest heads come last.
var formats = []format{
	{kind: "store", folder: store.Is, open: opener(store.Open)},
	{kind: "HPCToolkit database", head: hpctoolkit.Recognize, folder: holds("meta.db"), open: opener(hpctoolkit.Read), trace: cut(hpctoolkit.OpenTrace)},
	{kind: "sdekit trace", head: sdetrace.Recognize, trace: tracer(sdetrace.Open)},
	{kind: "Go execution trace", head: gotrace.Recognize, trace: cut(gotrace.Open)},
	{kind: "OTF2 archive", head: otf2.Recognize, folder: otf2.IsExperiment, trace: cut(otf2.Open)},
	{kind: "Paraver trace", head: paraver.Recognize, trace: cut(paraver.Open)},
	{kind: "Cube", head: cube.Recognize, read: cube.Read},
	{kind: "Caliper JSON", head: caliper.Recognize, read: caliper.Read},
	{kind: "pprof", head: pprof.Recognize, read: pprof.Read, readLines: pprof.Options{Lines: true}.Read},
	{kind: "folded stacks", head: folded.Recognize, read: folded.Read},
}

// opener adapts a function that returns its own type of source.
func opener[S profile.Source](open func(string) (S, error)) func(string) (profile.Source, error) {
	return func(path string) (profile.Source, error) { return open(path) }
}

// tracer adapts a function that returns its own type of reader.
func tracer[R trace.Reader](open func(trace.Window, ...string) (R, error)) func(trace.Window, ...string) (trace.Reader, error) {
	return func(window trace.Window, paths ...string) (trace.Reader, error) { return open(window, paths...) }
}

func (f *format) isTrace() bool { return f != nil && f.read == nil && f.open == nil }

// profile opens a file or folder that is not read as a stream, or the files of one trace.
func (f *format) profile(paths ...string) (profile.Source, error) {
	if !f.isTrace() {
		return f.open(paths[0])
	}
	return waits.Lazy(func() (trace.Reader, error) { return f.trace(trace.Window{}, paths...) })
}

// holds recognises a folder by how the name of one of its files ends.
func holds(suffix string) func(string) bool {
	return func(dir string) bool {
		entries, _ := os.ReadDir(dir) // the search for other kinds reports it
		for _, e := range entries {
			if !e.IsDir() && strings.HasSuffix(e.Name(), suffix) {
				return true
			}
		}
		return false
	}
}

func find(match func(*format) bool) *format {
	for i := range formats {
		if match(&formats[i]) {
			return &formats[i]
		}
	}
	return nil
}

func ofHead(head []byte) *format {
	return find(func(f *format) bool { return f.head != nil && f.head(head) })
}

func ofFolder(dir string) *format {
	return find(func(f *format) bool { return f.folder != nil && f.folder(dir) })
}

// readable ends the error for an input of no known kind.
func readable() string {
	var kinds []string
	for _, f := range formats {
		kinds = append(kinds, f.kind)
	}
	return "these can be read: " + strings.Join(kinds, ", ") + ", and folders written by sdectl record or the agent"
}
