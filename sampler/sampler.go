package sampler

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/identity"
	"github.com/sdekit/sdekit/papi"
)

// A Sampler builds a calling-context tree for each of its sources. Its methods
// may be called concurrently.
type Sampler struct {
	self    identity.Process
	began   time.Time
	sources []source

	observerPanic atomic.Pointer[error]

	mu    sync.Mutex
	ended time.Time // zero while it runs
}

// A source is one event that is being sampled. Its methods are never concurrent.
type source interface {
	// report adds what it has so far as the builder's next sample type.
	report(b *builder)
	stop() error
}

// ErrStopped is returned by a second Stop.
var ErrStopped = errors.New("sampler: stopped already")

// Start samples the sources that [Every] and [Rate] name. If one cannot be
// sampled, the error is a [*papi.EventError] and none is.
func Start(options ...Option) (*Sampler, error) {
	settings := collect(options)
	if err := settings.check(); err != nil {
		return nil, err
	}
	s := &Sampler{self: settings.self, began: time.Now()}
	if settings.observe != nil {
		settings.observe = s.guard(settings.observe)
	}
	var names []string
	for _, r := range settings.requests {
		name, err := papi.ParseName(r.event)
		if err == nil {
			err = s.add(name, r, &settings, names)
		}
		if err != nil {
			_ = s.Stop() // the first error is the one to report
			return nil, err
		}
		names = append(names, typeName(name))
	}
	return s, nil
}

// guard keeps an observer's panic out of a library's update, and off the
// goroutines that read the kernel's buffers, where nobody could recover it.
func (s *Sampler) guard(observe func(Sample)) func(Sample) {
	return func(sample Sample) {
		if s.observerPanic.Load() != nil {
			return
		}
		defer func() {
			if cause := recover(); cause != nil {
				err := fmt.Errorf("sampler: the function given to Observe panicked on %s, and was not called again: %v", sample.Event, cause)
				s.observerPanic.CompareAndSwap(nil, &err)
			}
		}()
		observe(sample)
	}
}

func typeName(name papi.Name) string {
	name.Optional = false
	return name.String()
}

func (s *Sampler) add(name papi.Name, r request, settings *settings, earlier []string) error {
	start := startComponent
	switch {
	case r.n < 1:
		return refuse(name, papi.ErrBadName, "its period or rate must be at least 1", "")
	case slices.Contains(earlier, typeName(name)):
		return refuse(name, papi.ErrBadName, "it is named twice", "")
	case name.Component == "perf":
		start = startPerf
	case settings.scope != papi.Process:
		return refuse(name, papi.ErrScope, "only perf events can be sampled in another process", "")
	case r.byRate:
		return refuse(name, papi.ErrUnsupported, "only perf events can be sampled at a rate", "give it a period")
	case name.Component == "sde":
		start = startPush
	}
	started, err := start(name, r, settings)
	if err != nil && name.Optional && name.Component != "sde" {
		started, err = absentSource{err}, nil
	}
	if err == nil {
		s.sources = append(s.sources, started)
	}
	return err
}

func refuse(name papi.Name, class error, reason, remedy string) error {
	return &papi.EventError{Event: name.String(), Err: class, Reason: reason, Remedy: remedy}
}

// checkCountable gives papi's own account, with its suggestions, of an event that cannot be counted.
func checkCountable(scope papi.Scope, name papi.Name) error {
	set, err := papi.NewEventSet(scope, typeName(name))
	if err != nil {
		return err
	}
	return set.Close()
}

// An absentSource is an optional event that cannot be sampled. Zeros would mislead, so it has no sample type.
type absentSource struct{ reason error }

func (a absentSource) report(b *builder) { b.note("not sampled: %v", a.reason) }
func (absentSource) stop() error         { return nil }

// Stop ends the sampling. The profile can still be written.
func (s *Sampler) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended.IsZero() {
		return ErrStopped
	}
	s.ended = time.Now()
	var errs []error
	for _, source := range slices.Backward(s.sources) {
		errs = append(errs, source.stop())
	}
	if err := s.observerPanic.Load(); err != nil {
		errs = append(errs, *err)
	}
	return errors.Join(errs...)
}

// Profile returns all that has been sampled since Start. It has a sample type
// for each source, named as the event, and its comments say what a reader
// should know of them.
func (s *Sampler) Profile() *profile.Profile {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := s.ended
	if end.IsZero() {
		end = time.Now()
	}
	b := newBuilder(s.self)
	for _, source := range s.sources {
		source.report(b)
	}
	p := b.finish()
	p.TimeNanos, p.DurationNanos = s.began.UnixNano(), int64(end.Sub(s.began))
	return p
}

// WriteTo writes [Sampler.Profile] as a compressed pprof file.
func (s *Sampler) WriteTo(w io.Writer) (int64, error) { return write(s.Profile(), w) }

func write(p *profile.Profile, w io.Writer) (int64, error) {
	counted := countingWriter{to: w}
	err := p.Write(&counted)
	if err == nil {
		err = counted.err // Write drops an error that comes as it closes the compressor
	}
	return counted.n, err
}

type countingWriter struct {
	to  io.Writer
	n   int64
	err error
}

func (w *countingWriter) Write(data []byte) (n int, err error) {
	n, w.err = w.to.Write(data)
	w.n += int64(n)
	return n, w.err
}
