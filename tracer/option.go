package tracer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/internal/glob"
	"github.com/sdekit/sdekit/sampler"
)

// DefaultMaxWait is the longest that one event waits for the writer, unless [MaxWait] says otherwise.
const DefaultMaxWait = 250 * time.Millisecond

// The smallest and largest sizes of a [Ring].
const (
	MinRing = 256 << 10
	MaxRing = 1 << 30
)

// An Option changes what is traced, or how.
type Option func(*settings) error

type settings struct {
	maxWait      time.Duration
	queue        int // bytes
	ring         bool
	rank         int
	only, except []string
	atRegions    []string
	sampling     []sampler.Option
	sources      []func(*Tracer) (source, error)
}

// A source adds to the trace from outside the regions. It runs until its function is called.
type source func() error

// MaxWait sets how long an event may wait when the writer has fallen behind,
// before it is dropped. With 0 nothing ever waits for the writer.
func MaxWait(limit time.Duration) Option {
	return func(s *settings) error {
		if s.maxWait = limit; limit < 0 {
			return fmt.Errorf("cannot wait for %v", limit)
		}
		return nil
	}
}

// Ring makes the tracer a flight recorder, which keeps only the latest size bytes
// of events, in memory. [Tracer.WriteTo] writes them at any time, and Stop writes
// them to Start's writer, which may be nil.
func Ring(size int) Option {
	return func(s *settings) error {
		if s.ring, s.queue = true, size; size < MinRing || size > MaxRing {
			return fmt.Errorf("a ring of %d bytes is not between the least, %d, and the most, %d", size, MinRing, MaxRing)
		}
		return nil
	}
}

// Rank numbers this process within its run. By default the rank comes from
// SDE_RANK, or from the variables that MPI and Slurm set.
func Rank(rank int) Option {
	return func(s *settings) error {
		if s.rank = rank; rank < 0 {
			return errors.New("a rank cannot be negative")
		}
		return nil
	}
}

// Only traces just the regions, flows and barriers whose "library::name" matches
// one of the patterns, in which * stands for any text.
func Only(patterns ...string) Option {
	return func(s *settings) error {
		s.only = append(s.only, patterns...)
		return nil
	}
}

// Except leaves out what matches one of the patterns, even if [Only] names it.
// The regions inside one that is left out are still traced.
func Except(patterns ...string) Option {
	return func(s *settings) error {
		s.except = append(s.except, patterns...)
		return nil
	}
}

func (s *settings) wants(library, name string) bool {
	matches := func(pattern string) bool {
		return glob.Match(strings.TrimPrefix(pattern, "sde:::"), library+"::"+name)
	}
	return (s.only == nil || slices.ContainsFunc(s.only, matches)) && !slices.ContainsFunc(s.except, matches)
}
