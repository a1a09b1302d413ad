package perf

// A Set counts several events over intervals. It is not safe for concurrent use.
type Set struct {
	plan     *plan
	source   source
	counters *counters // nil when stopped

	// Readings of each encoding: at Start, at the interval's beginning, and the last.
	start, base, now []Count

	highest []uint64 // each event's value in the interval
}

// A source hands out running counters.
type source interface {
	acquire(scratch []Count) (*counters, error)
	release(*counters)
	close()
}

// NewSet checks that the events can be counted for the target, or returns an
// [*Error] for the first that cannot.
func NewSet(target Target, events []Event) (*Set, error) {
	plan, err := newPlan(target, events)
	if err != nil {
		return nil, err
	}
	encodings := plan.bounds[len(events)]
	return &Set{
		plan:    plan,
		source:  plan.source(),
		start:   make([]Count, encodings),
		base:    make([]Count, encodings),
		now:     make([]Count, encodings),
		highest: make([]uint64, len(events)),
	}, nil
}

// Events returns the events as they are counted, which may be in user mode only.
func (s *Set) Events() []Event { return s.plan.events }

// Start begins an interval.
func (s *Set) Start() error {
	counters, err := s.source.acquire(s.now)
	if err != nil {
		return err
	}
	s.counters = counters
	if err := s.Refresh(); err != nil {
		s.Stop()
		return err
	}
	copy(s.start, s.now)
	s.Rebase()
	return nil
}

// Complete reports whether every thread of the running set's target is known to be counted.
func (s *Set) Complete() bool { return s.counters != nil && s.counters.complete }

// Refresh takes a reading of all events.
func (s *Set) Refresh() error { return s.counters.read(s.now) }

// Growth returns an event's growth from the interval's beginning to the last
// reading. Coverage is the fraction of that time for which it was counted:
// below 1 the value is extrapolated, and at 0 there is none.
func (s *Set) Growth(event int) (value uint64, coverage float64) {
	value, coverage = s.since(s.base, event)
	// An extrapolation can fall as more is seen, but a count must not.
	s.highest[event] = max(s.highest[event], value)
	return s.highest[event], coverage
}

// Total returns one event's growth since Start, or 0 if it is unknown.
func (s *Set) Total(event int) uint64 {
	if s.Refresh() != nil {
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

func (s *Set) since(then []Count, event int) (value uint64, coverage float64) {
	from, to := s.plan.bounds[event], s.plan.bounds[event+1]
	if a, b := &then[from], &s.now[from]; to == from+1 && b.Enabled-a.Enabled == b.Running-a.Running {
		return growth(a.Value, b.Value), 1 // the usual case
	}
	return Between(then[from:to], s.now[from:to])
}
