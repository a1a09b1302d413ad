package load

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/trace"
)

// Trace reads a window of a run. The files of several processes give one stream.
func Trace(window trace.Window, paths ...string) (trace.Reader, error) {
	if err := window.Check(); err != nil {
		return nil, err
	}
	files, f, err := traceFiles(paths)
	if err != nil {
		return nil, err
	}
	return f.trace(window, files...)
}

// TraceKind names the format of the trace that a path stands for, and is empty if there is none.
func TraceKind(path string) string {
	if _, f, err := traceFiles([]string{path}); err == nil {
		return f.kind
	}
	return ""
}

// IsTrace reports whether a path stands for a trace and for no profile. It reads from no pipe, whose bytes would be lost.
func IsTrace(path string) bool {
	inputs, err := Inputs(path)
	return err == nil && formatOf(inputs[0].Path).isTrace()
}

func traceFiles(paths []string) (files []string, common *format, err error) {
	for _, path := range paths {
		inputs, err := list([]string{path}, []string{"trace.sdetrace"})
		if err != nil { // perhaps a plain folder of traces
			inputs, err = Inputs(path)
		}
		if err != nil {
			return nil, nil, err
		}
		for _, in := range inputs {
			switch f := formatOf(in.Path); {
			case f == nil:
				return nil, nil, notATrace(in.Path)
			case f.trace == nil:
				return nil, nil, fmt.Errorf("%s is a profile (%s), and this needs a trace", in.Path, f.kind)
			case common != nil && f != common:
				return nil, nil, fmt.Errorf("%s (%s) and %s (%s) cannot be of one run", files[0], common.kind, in.Path, f.kind)
			case !slices.Contains(files, in.Path):
				files, common = append(files, in.Path), f
			}
		}
	}
	if common == nil {
		return nil, nil, errors.New("no trace to read")
	}
	return files, common, nil
}

func notATrace(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s: a trace is read from a regular file, not a pipe", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	file.Close()
	var kinds []string
	for _, f := range formats {
		if f.trace != nil {
			kinds = append(kinds, f.kind)
		}
	}
	return fmt.Errorf("%s: it is no trace of a known kind; these can be read: %s", path, strings.Join(kinds, ", "))
}

// formatOf recognises a folder or a regular file, zipped or not.
func formatOf(path string) *format {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ofFolder(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	f, _, _ := recognize(file) // opening it tells why there is none
	return f
}

// cut adapts the reader of a format that cannot seek.
func cut[R trace.Reader](open func(...string) (R, error)) func(trace.Window, ...string) (trace.Reader, error) {
	return func(window trace.Window, paths ...string) (trace.Reader, error) {
		r, err := open(paths...)
		if err != nil {
			return nil, err
		}
		return trace.Cut(r, window), nil
	}
}
