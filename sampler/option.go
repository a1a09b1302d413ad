package sampler

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/sdekit/sdekit/internal/identity"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler/internal/sourcelist"
)

// An Option names a source of samples, or changes how all are taken.
type Option func(*settings)

type settings struct {
	requests []request
	scope    papi.Scope
	self     identity.Process
	maxNodes int
	observe  func(Sample)
}

// A request is a source as the user named it.
type request struct {
	event  string
	n      int64
	byRate bool
}

const defaultMaxNodes = 1 << 17

func collect(options []Option) settings {
	s := settings{scope: papi.Process, self: identity.Self(), maxNodes: defaultMaxNodes}
	for _, option := range options {
		option(&s)
	}
	return s
}

// Every takes one sample for each period of an event's count, with that weight.
// With a period of 1 the profile is exact.
//
// For a library's event, the sample falls at random within each period. A
// recorder counts its values, or with :SUM adds them up; for that and for a
// float counter, the period is a number of updates. A clock's period is in
// nanoseconds.
func Every(event string, period int64) Option {
	return func(s *settings) { s.requests = append(s.requests, request{event, period, false}) }
}

// Rate samples a perf event that many times for each second that a thread runs.
//
// Where perf events are not to be had, perf::cpu-clock and perf::task-clock come
// from runtime/pprof, at its own rate, and the profile says so.
func Rate(event string, hertz int) Option {
	return func(s *settings) { s.requests = append(s.requests, request{event, int64(hertz), true}) }
}

// ParseSources reads a list of events, separated by commas. Each may end in @N
// for [Every] or @NHz for [Rate]. Without that, a perf event is sampled at
// 1000 Hz and any other at each occurrence.
func ParseSources(list string) ([]Option, error) {
	sources, err := sourcelist.Parse(list)
	var options []Option
	for _, source := range sources {
		options = append(options, func(s *settings) { s.requests = append(s.requests, request{source.Event, source.N, source.ByRate}) })
	}
	return options, err
}

// Scope samples other programs in place of this one: [papi.Children] or a
// [papi.PID]. Only perf events can be sampled there.
func Scope(scope papi.Scope) Option { return func(s *settings) { s.scope = scope } }

// Rank labels the samples with this process's rank in a parallel job. Without
// it, the rank is taken from SDE_RANK or the variables that MPI launchers and Slurm set.
func Rank(rank int) Option { return func(s *settings) { s.self.Rank = rank } }

// MaxNodes limits the tree of each source, which takes about 100 bytes a node.
// The default is 131,072. Past it, a new path's cost goes to a node named
// (other) under as much of the path as is known.
func MaxNodes(n int) Option { return func(s *settings) { s.maxNodes = n } }

// A Sample is one call stack of this process, as it was taken.
type Sample struct {
	Event string // as the profile names its sample type
	// Time is in nanoseconds on CLOCK_MONOTONIC or, outside Linux, since the program began.
	Time      int64
	Thread    int    // the kernel's id; 0 outside Linux
	Goroutine uint64 // known for a library's events only, and else 0
	// Weight is how much of the event the sample stands for, with times in seconds.
	Weight float64
	// Stack is for [runtime.CallersFrames], and is valid during the call only.
	Stack     []uintptr
	Truncated bool // the outermost calls are missing
}

// Frames returns the sample's calls, from the innermost.
func (s Sample) Frames() *runtime.Frames { return runtime.CallersFrames(s.Stack) }

// Observe has each sample passed to f as well, for uses such as a timeline.
//
// A library's event calls f inside the update, on any number of goroutines at
// once, so f must be quick and must not update that event; a call that began
// before Stop may end after it. The kernel's samples come up to 50 ms late and
// not in order of time, and all before Stop returns. For those, f must not call
// the sampler's methods. Samples that come from runtime/pprof have no times and
// are not passed on.
//
// If f panics, it is not called again and Stop says so. The profile is unharmed.
func Observe(f func(Sample)) Option { return func(s *settings) { s.observe = f } }

func (s *settings) check() error {
	_, isPID := s.scope.PID()
	switch {
	case len(s.requests) == 0:
		return sourcelist.ErrEmpty
	case s.maxNodes < 1:
		return errors.New("sampler: MaxNodes must be at least 1")
	case s.scope != papi.Process && s.scope != papi.Children && !isPID:
		return fmt.Errorf("sampler: %w: it samples whole processes, not a %v", papi.ErrScope, s.scope)
	case s.scope != papi.Process && s.observe != nil:
		return fmt.Errorf("sampler: %w: Observe is for this process only", papi.ErrScope)
	}
	return nil
}
