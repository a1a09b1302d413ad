// Package load opens the files and folders of a run, whatever their kind, which it
// recognises by their content.
package load

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/sdekit/sdekit/analysis/profile"
)

// Stdin is the path of standard input.
const Stdin = "-"

// Opened is a profile that may still be reading its files.
type Opened struct {
	profile.Source
	Kind       string // of its inputs: "pprof", "store"
	Incomplete bool   // a process had not finished, as its notes say
	closer     io.Closer
}

// Close releases the files.
func (o Opened) Close() error {
	if o.closer == nil {
		return nil
	}
	return o.closer.Close()
}

// Profile reads a run. Several inputs are read in parallel, and give their union.
func Profile(paths ...string) (Opened, error) { return Options{}.Profile(paths...) }

// Options say how to read a run.
type Options struct {
	Lines bool // keep the source lines of pprof files; other formats always keep theirs
}

// Profile is the function [Profile] with options.
func (o Options) Profile(paths ...string) (Opened, error) {
	inputs, err := Inputs(paths...)
	for i := range inputs {
		inputs[i].lines = o.Lines
	}
	switch {
	case err != nil:
		return Opened{}, err
	case len(inputs) == 0:
		return Opened{}, errors.New("no profile to read")
	case len(inputs) == 1:
		return inputs[0].Open()
	}
	if o, ok, err := ofOneTrace(inputs); ok {
		return o, err
	}
	parts, err := openAll(inputs)
	var sources []profile.Source
	var kinds []string
	for _, part := range parts {
		defer part.Close() // they were only read
		sources, kinds = append(sources, part.Source), append(kinds, part.Kind)
	}
	if err != nil {
		return Opened{}, err
	}
	union, err := profile.Union(sources...)
	if err != nil {
		return Opened{}, err
	}
	slices.Sort(kinds)
	incomplete := slices.ContainsFunc(parts, func(part Opened) bool { return part.Incomplete })
	return Opened{Source: union, Kind: strings.Join(slices.Compact(kinds), ", "), Incomplete: incomplete}, nil
}

// ofOneTrace reads the traces of a run's processes together, since messages pass between them.
func ofOneTrace(inputs []Input) (o Opened, ok bool, err error) {
	f, paths := formatOf(inputs[0].Path), make([]string, len(inputs))
	for i, in := range inputs {
		if !f.isTrace() || formatOf(in.Path) != f {
			return Opened{}, false, nil
		}
		paths[i] = in.Path
	}
	source, err := f.profile(paths...)
	return Opened{Source: source, Kind: f.kind}, true, err
}

// openAll stops at an error, and returns that of the earliest input.
func openAll(inputs []Input) ([]Opened, error) {
	parts, errs := make([]Opened, len(inputs)), make([]error, len(inputs))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(inputs)); i = next.Add(1) - 1 {
				if parts[i], errs[i] = inputs[i].Open(); errs[i] != nil {
					next.Store(int64(len(inputs)))
				}
			}
		})
	}
	workers.Wait()
	return parts, cmp.Or(errs...)
}

// Open reads the input. If it is one of several, its locations that have neither
// host nor rank are named after it.
func (in Input) Open() (Opened, error) {
	o, err := open(in.Path, in.lines)
	if err != nil {
		return Opened{}, err
	}
	if o.closer, _ = o.Source.(io.Closer); in.apart {
		o.Source = setApart(o.Source, in.Path)
	}
	o.markIfUnfinished(in.Path)
	return o, nil
}

func open(path string, lines bool) (Opened, error) {
	file := os.Stdin
	if path != Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return Opened{}, err
		}
		defer file.Close()
		if f := ofFolder(path); f != nil {
			source, err := f.profile(path)
			return Opened{Source: source, Kind: f.kind}, err
		}
	}
	f, content, err := recognize(file)
	if err != nil {
		return Opened{}, fmt.Errorf("%s: %w", path, err)
	}
	if f.read == nil {
		if formatOf(path) != f {
			return Opened{}, fmt.Errorf("%s: this kind of input (%s) is read only from regular files, not from a pipe", path, f.kind)
		}
		source, err := f.profile(path)
		return Opened{Source: source, Kind: f.kind}, err
	}
	read := f.read
	if lines && f.readLines != nil {
		read = f.readLines
	}
	p, err := read(content)
	if err != nil {
		return Opened{}, fmt.Errorf("%s: %w", path, err)
	}
	return Opened{Source: p, Kind: f.kind}, nil
}

// recognize returns the format of some bytes, and all of them, unzipped.
func recognize(r io.Reader) (*format, io.Reader, error) {
	content := bufio.NewReaderSize(r, 64<<10)
	head, err := content.Peek(headSize)
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(content); err == nil {
			content = bufio.NewReaderSize(unzipped, 64<<10)
			head, err = content.Peek(headSize)
		}
	}
	switch f := ofHead(head); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, nil, errors.New("its gzip data is cut off")
	case err != nil && !errors.Is(err, io.EOF):
		return nil, nil, err
	case len(head) == 0:
		return nil, nil, errors.New("it is empty; " + readable())
	case f == nil:
		return nil, nil, errors.New("it is of no known kind; " + readable())
	default:
		return f, content, nil
	}
}
