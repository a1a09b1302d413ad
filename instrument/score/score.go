// Package score estimates what tracing an instrumented program would cost, from
// the totals of a first run, and chooses the functions to leave out.
package score

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
)

// DefaultTarget is the share of a run's time that tracing may add.
const DefaultTarget = 0.05

// The model of one visit. The costs are rounded up, since too high a cost only
// leaves out more functions.
const (
	visitSeconds     = 250e-9 // counted, totalled and traced
	leastCallSeconds = 2e-9   // without instrumentation
	visitBytes       = 6      // its two events in a trace
)

// Options adjust a score. The zero value has the defaults.
type Options struct {
	Target   float64       // as a fraction; DefaultTarget if 0
	Baseline time.Duration // of the same work without instrumentation; estimated if 0
}

// A Function is one region, summed over its paths and processes.
type Function struct {
	Name     string  // LIBRARY::REGION
	Visits   int64   // a lower bound unless Exact
	Exact    bool    // no visit was lost to the limits on paths, or to an unfinished process
	Timed    int64   // the visits that Seconds covers
	Seconds  float64 // outside inner regions, as measured, so with the instrumentation's cost
	Excluded bool    // the filter leaves it out

	manual bool // it is in the source, where no filter reaches
}

// TraceBytes estimates the function's part of a trace.
func (f Function) TraceBytes() int64 { return f.Visits * visitBytes }

// An Estimate is the cost of tracing some functions.
type Estimate struct {
	Functions  int
	Visits     int64
	TraceBytes int64
	Overhead   float64 // as a fraction of the baseline
}

// A Score says what tracing costs, with and without a filter.
type Score struct {
	Functions     []Function // the most visited first
	Processes     int
	Measured      float64 // seconds, summed over processes
	Baseline      float64 // the same without instrumentation
	Target        float64
	All, Filtered Estimate
	Incomplete    bool // a process had not finished, or some visits could not be counted
}

// Read scores a first run. The path is a folder of results, of one process or
// many, or one totals.json or regions.pb.gz.
func Read(path string, options Options) (*Score, error) {
	if !(options.Target >= 0) || options.Baseline < 0 {
		return nil, fmt.Errorf("the target (%v) and the baseline (%v) must be positive", options.Target, options.Baseline)
	}
	runs, err := readRuns(path)
	if err != nil {
		return nil, err
	}
	s := &Score{Processes: len(runs), Target: cmp.Or(options.Target, DefaultTarget)}
	functions := map[string]Function{}
	for _, r := range runs {
		s.add(r, functions)
	}
	if len(functions) == 0 {
		return nil, fmt.Errorf("%s has no regions; make a first run with --instrument", path)
	}
	s.Functions = slices.SortedFunc(maps.Values(functions), func(a, b Function) int {
		return cmp.Or(cmp.Compare(b.Visits, a.Visits), cmp.Compare(a.Name, b.Name))
	})
	if s.Baseline = cmp.Or(options.Baseline.Seconds(), s.Baseline); s.Baseline <= 0 {
		return nil, fmt.Errorf("%s does not say how long the run took; give a baseline", path)
	}
	s.All = s.estimate()
	s.exclude()
	s.Filtered = s.estimate()
	return s, nil
}

func (s *Score) add(r *run, functions map[string]Function) {
	var visits float64
	for name, f := range r.functions() {
		sum, seen := functions[name]
		functions[name] = Function{
			Name: name, Visits: sum.Visits + f.Visits, Timed: sum.Timed + f.Timed, Seconds: sum.Seconds + f.Seconds,
			Exact: f.Exact && (sum.Exact || !seen), manual: f.manual && (sum.manual || !seen),
		}
		visits += float64(f.Visits)
		s.Incomplete = s.Incomplete || !f.Exact
	}
	s.Measured += r.Seconds
	plain := r.Seconds - visits*visitSeconds
	if r.ownCPU > 0 {
		plain = r.ownCPU // which neither a busy machine nor the agent's work inflates
	}
	// Where instrumentation took most of the time, the rest is mostly
	// error, and the least that so many calls can take is the safe guess.
	s.Baseline += min(r.Seconds, max(plain, visits*leastCallSeconds))
}

// exclude leaves out the most visited functions, and so as few as possible.
func (s *Score) exclude() {
	excess := float64(s.All.Visits) - s.Target*s.Baseline/visitSeconds
	for i := range s.Functions {
		if f := &s.Functions[i]; excess > 0 && !f.manual && fitsFilter(f.Name) {
			f.Excluded = true
			excess -= float64(f.Visits)
		}
	}
}

// fitsFilter is true of the name of every Go function.
func fitsFilter(name string) bool {
	return strings.Contains(name, "::") && !strings.ContainsFunc(strings.ReplaceAll(name, "(*", ""), func(r rune) bool {
		return r == '#' || r == '*' || r == ' ' || !unicode.IsPrint(r)
	})
}

func (s *Score) estimate() (e Estimate) {
	for _, f := range s.Functions {
		if !f.Excluded {
			e.Functions++
			e.Visits += f.Visits
			e.TraceBytes += f.TraceBytes()
		}
	}
	e.Overhead = float64(e.Visits) * visitSeconds / s.Baseline
	return e
}

// WriteFilter writes the file that --filter takes.
func (s *Score) WriteFilter(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# Written by sdectl score, for tracing to add under %.3g%%.\n", 100*s.Target)
	fmt.Fprintln(out, "# Lines are \"exclude PATTERN\" or \"include PATTERN\"; the last that matches decides.")
	for _, f := range s.Functions {
		if f.Excluded {
			fmt.Fprintf(out, "exclude %s # %d visits\n", f.Name, f.Visits)
		}
	}
	return out.Flush()
}
