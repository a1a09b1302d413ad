package perf

import "errors"

// A Set counts several events over intervals. It is not safe for concurrent use.
type Set struct {
	plan     *plan
	source   source
	counters *counters // nil when stopped

	// Readings of each encoding: at Start, at the interval's beginning, and the last.
	start, base, now []Count
	readings         []Reading
	highest          []uint64
}

// A source hands out running counters.
type source interface {
	acquire() (*counters, error)
	release(*counters)
	close()
}

var (
	errStopped = errors.New("perf: the set is stopped")
	neverRan   = &Error{Err: ErrNeverRan, Reason: "it had no hardware counter at any time in the interval",
		Remedy: "measure for longer, or count fewer events"}
)

// NewSet checks that the events can be counted for the target, or returns an
// [*Error] for the first that cannot.
func NewSet(target Target, events []Event) (*Set, error) {
	plan, err := newPlan(target, events)
	if err != nil {
		return nil, err
	}
	encodings := plan.bounds[len(events)]
	return &Set{
		plan:     plan,
		source:   plan.source(),
		start:    make([]Count, encodings),
		base:     make([]Count, encodings),
		now:      make([]Count, encodings),
		readings: make([]Reading, len(events)),
		highest:  make([]uint64, len(events)),
	}, nil
}

// Events returns the events as they are counted, which may be in user mode only.
func (s *Set) Events() []Event { return s.plan.events }

// Start begins an interval.
func (s *Set) Start() error {
	counters, err := s.source.acquire()
	if err != nil {
		return err
	}
	s.counters = counters
	if err := s.refresh(); err != nil {
		s.Stop()
		return err
	}
	copy(s.start, s.now)
	s.Rebase()
	return nil
}

// Complete reports whether every thread of the running set's target is known to be counted.
func (s *Set) Complete() bool { return s.counters != nil && s.counters.complete }

// Read returns each event's growth in the interval. The next call reuses the slice.
func (s *Set) Read() []Reading {
	err := s.refresh()
	for i := range s.readings {
		if err != nil {
			s.readings[i] = Reading{Err: err}
			continue
		}
		value, coverage := s.since(s.base, i)
		if coverage == 0 {
			s.readings[i] = Reading{Err: neverRan.about(s.plan.events[i].Name)}
			continue
		}
		// An extrapolation can fall as more is seen, but a count must not.
		s.highest[i] = max(s.highest[i], value)
		s.readings[i] = Reading{Value: s.highest[i], Coverage: coverage}
	}
	return s.readings
}

// Total returns one event's growth since Start, or 0 if it is unknown.
func (s *Set) Total(event int) uint64 {
	if s.refresh() != nil {
		return 0
	}
	value, _ := s.since(s.start, event)
	return value
}

// Rebase begins a new interval at the last reading.
func (s *Set) Rebase() {
	copy(s.base, s.now)
	clear(s.highest)
}

// Stop ends counting. Start may follow.
func (s *Set) Stop() {
	if s.counters != nil {
		s.source.release(s.counters)
		s.counters = nil
	}
}

// Close releases everything. It is called once.
func (s *Set) Close() {
	s.Stop()
	s.source.close()
}

func (s *Set) refresh() error {
	if s.counters == nil {
		return errStopped
	}
	return s.counters.read(s.now)
}

func (s *Set) since(then []Count, event int) (value uint64, coverage float64) {
	from, to := s.plan.bounds[event], s.plan.bounds[event+1]
	return Between(then[from:to], s.now[from:to])
}
