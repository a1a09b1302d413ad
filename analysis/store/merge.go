package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// MergeOptions say how inputs are read. Open and Reduce are called from several goroutines.
type MergeOptions struct {
	Open     func(path string) (profile.Source, error)    // required; errors name the path; an io.Closer is closed
	Reduce   func(profile.Source) (profile.Source, error) // applied to each input, if it is set
	Workers  int                                          // inputs read at once; GOMAXPROCS if 0
	Progress func(done, of int)                           // called after each input, if it is set
}

// A MergeReport says what a merge did.
type MergeReport struct {
	Part    string   // the folder that was added; empty if every input was skipped
	Earlier int      // how many inputs the store had before
	Skipped []string // the inputs that the store had already, or that came twice
}

// Merge adds the inputs to the store in dir, as one new part, and makes the store if there is
// none. The part appears whole or not at all, and nothing that was there is changed.
// The values of equal locations add up. Package load has a Merge that opens files of any kind.
func Merge(ctx context.Context, dir string, inputs []string, options MergeOptions) (report MergeReport, err error) {
	if len(inputs) == 0 || options.Open == nil {
		return report, errors.New("a merge needs inputs, and a function that opens them")
	}
	dest, err := examine(dir)
	if err != nil {
		return report, err
	}
	report.Earlier = len(dest.holds)
	draft := filepath.Join(dest.nearest, ".merging-"+rand.Text())
	if err := os.Mkdir(draft, 0o777); err != nil {
		return report, err
	}
	defer os.RemoveAll(draft)
	w, err := newPartWriter(draft)
	defer w.abandon()
	if err != nil {
		return report, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	queue := prepareAll(ctx, inputs, options)
	for i := range inputs {
		in, err := next(ctx, queue)
		if err != nil {
			return report, err
		}
		isNew, err := dest.admit(in)
		if isNew {
			err = w.add(ctx, in, i, len(inputs))
		} else {
			report.Skipped = append(report.Skipped, in.path)
		}
		if err != nil {
			return report, in.blame(err)
		}
		if options.Progress != nil {
			options.Progress(i+1, len(inputs))
		}
	}
	if len(report.Skipped) == len(inputs) {
		return report, nil
	}
	name, err := w.finish()
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return report, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return report, err
	}
	report.Part = filepath.Join(dir, name)
	return report, os.Rename(draft, report.Part)
}

func (in *input) blame(err error) error { return fmt.Errorf("%s: %w", in.path, err) }

type prepared struct {
	input *input
	err   error
}

// prepareAll reads a few inputs ahead. They stay in order, so that neighbouring ranks share row groups.
func prepareAll(ctx context.Context, paths []string, options MergeOptions) <-chan chan prepared {
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	queue := make(chan chan prepared, options.Workers-1) // and one is being waited for
	go func() {
		for _, path := range paths {
			result := make(chan prepared, 1)
			select {
			case queue <- result:
			case <-ctx.Done():
				return
			}
			go func() {
				in, err := prepare(path, options)
				result <- prepared{in, err}
			}()
		}
	}()
	return queue
}

func next(ctx context.Context, queue <-chan chan prepared) (*input, error) {
	select {
	case result := <-queue:
		select {
		case r := <-result:
			return r.input, r.err
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

// A destination is where a part is to go.
type destination struct {
	nearest string // the folder, or else its nearest ancestor that exists
	holds   map[digest]*part
	description
}

func examine(dir string) (*destination, error) {
	d := &destination{nearest: filepath.Clean(dir), holds: map[digest]*part{}}
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		for errors.Is(err, fs.ErrNotExist) && d.nearest != filepath.Dir(d.nearest) {
			d.nearest = filepath.Dir(d.nearest)
			_, err = os.Stat(d.nearest)
		}
	case Is(dir):
		var s *Store
		if s, err = openManifests(dir, os.DirFS(dir)); err == nil {
			d.description = describe(&s.shape)
			d.holds, err = s.digests()
		}
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }):
		err = fmt.Errorf("%s is neither a store nor empty", dir)
	}
	return d, err
}

// admit reports whether an input is new to the store, and checks that it can join.
func (d *destination) admit(in *input) (isNew bool, err error) {
	known := 0
	for _, row := range in.rows {
		if _, held := d.holds[row.Digest]; held {
			known++
		}
		d.holds[row.Digest] = nil
	}
	if known == len(in.rows) {
		return false, nil
	} else if known > 0 {
		return false, fmt.Errorf("%d of its %d inputs are in the store already, and would count twice", known, len(in.rows))
	}
	_, err = d.add(describe(in.source.Shape()))
	return err == nil, err
}
