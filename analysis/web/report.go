// Package web shows profiles and traces in a browser: from a server on loopback, or as
// one file. It is what sdectl view calls. The browser only draws what is computed here.
package web

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/waits"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

// Options add to a report.
type Options struct {
	// Title heads the page in place of the paths.
	Title string

	// Base is an earlier run to compare with. Without it, two profiles are compared with each other.
	Base []string

	// Sources is a folder from which the source files that the profile names are shown.
	Sources string
}

// A Report is the pages of one run.
type Report struct {
	title     string
	parts     []page.Part
	questions map[string]page.Question

	mu      sync.Mutex
	closers []io.Closer
}

// Open reads the files of a run: profiles, a trace, or both. The caller closes the report.
func Open(options Options, paths ...string) (*Report, error) {
	title := strings.Join(paths, " ")
	if len(options.Base) > 0 {
		title += ", against " + strings.Join(options.Base, " ")
	}
	r := &Report{title: cmp.Or(options.Title, title), questions: map[string]page.Question{}}
	run, err := r.openRun(options, paths)
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	for _, newPart := range parts {
		part := newPart(run)
		r.parts = append(r.parts, part)
		maps.Copy(r.questions, part.Questions)
	}
	return r, nil
}

func (r *Report) openRun(options Options, paths []string) (run *page.Run, err error) {
	profiles := slices.DeleteFunc(slices.Clone(paths), load.IsTrace)
	traces := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !hasTrace(path) })
	if len(profiles) == 0 {
		profiles = traces
	} else if len(options.Base) == 0 && len(profiles) == 2 && !slices.Contains(profiles, load.Stdin) {
		options.Base, profiles = profiles[:1], profiles[1:]
	}
	run = &page.Run{Profile: r.lazily(load.Options{}, profiles), Lines: r.lazily(load.Options{Lines: true}, profiles)}
	if slices.Contains(profiles, load.Stdin) {
		run.Profile = run.Lines
	}
	first := []func() (profile.Source, error){run.Profile}
	if len(options.Base) > 0 {
		run.Before, run.After = r.lazily(load.Options{}, options.Base), run.Profile
		first = append(first, run.Before)
	}
	if traces = slices.DeleteFunc(traces, func(path string) bool { return len(options.Base) > 0 && path == options.Base[0] }); len(traces) > 0 {
		addTrace(run, traces)
	}
	if options.Sources != "" {
		if run.Sources, err = os.OpenRoot(options.Sources); err != nil {
			return nil, err
		}
		r.closers = append(r.closers, run.Sources)
	}
	return run, openAll(first)
}

// hasTrace looks inside what is also a profile, since an HPCToolkit database may have no trace, or an empty one.
func hasTrace(path string) bool {
	if load.IsTrace(path) {
		return true
	}
	events, err := load.Trace(trace.Window{}, path)
	if err != nil {
		return false
	}
	defer events.Close()
	return events.Definitions().End > events.Definitions().Start
}

// openAll reads the profiles at once, so that a bad file is an error before there is a page.
func openAll(profiles []func() (profile.Source, error)) error {
	errs := make([]error, len(profiles))
	var readers sync.WaitGroup
	for i, open := range profiles {
		readers.Go(func() { _, errs[i] = open() })
	}
	readers.Wait()
	return errors.Join(errs...)
}

func (r *Report) lazily(options load.Options, paths []string) func() (profile.Source, error) {
	return sync.OnceValues(func() (profile.Source, error) {
		opened, err := options.Profile(paths...)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.closers = append(r.closers, opened)
		return opened.Source, err
	})
}

func addTrace(run *page.Run, paths []string) {
	run.Trace = func() (trace.Reader, error) { return load.Trace(trace.Window{}, paths...) }
	run.Waits = sync.OnceValues(func() (*waits.Result, error) {
		events, err := run.Trace()
		if err != nil {
			return nil, err
		}
		defer events.Close()
		return waits.Analyze(events, nil)
	})
}

// Close releases the run's files.
func (r *Report) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.closers {
		err = errors.Join(err, c.Close())
	}
	r.closers = nil
	return err
}
