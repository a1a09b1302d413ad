package papi

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sdekit/sdekit/internal/rt"
)

// An EventSet counts some events over an interval. Sets never disturb each
// other. Its methods are safe for concurrent use.
type EventSet struct {
	// A phase, under a count of its changes. There is no lock, because starting,
	// reading and stopping all run libraries' callbacks.
	state atomic.Uint64

	scope   Scope
	columns []column
	terms   []Name
	meters  *meters
	direct  Meter // set if one meter's values are the columns

	resetting atomic.Int32
	final     atomic.Pointer[[]Value] // the columns at the last Stop

	// These change only in the busy phase.
	triggers []*trigger
	overflow *dispatcher // of the latest run
	owner    uint64      // the goroutine that Thread scope has locked
}

const (
	stopped = iota
	running
	busy // with a call that changes the phase
	closed

	phaseMask = 3
)

// NewEventSet returns a stopped set of the named events, whose components may
// differ. Each argument is a name, or a list of them as [SplitList] takes it.
// An event that cannot be counted gives an [*EventError].
func NewEventSet(scope Scope, events ...string) (*EventSet, error) {
	columns, terms, err := parseColumns(scope, events)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, errors.New("papi: an event set needs at least one event")
	}
	return newEventSet(scope, columns, terms)
}

func newEventSet(scope Scope, columns []column, terms []Name) (*EventSet, error) {
	m, err := openMeters(scope, terms)
	if err != nil {
		return nil, err
	}
	s := &EventSet{scope: scope, columns: columns, terms: terms, meters: m}
	if len(m.parts) == 1 && !slices.ContainsFunc(columns, func(c column) bool { return c.formula.Operator != 0 }) {
		s.direct = m.parts[0].Meter
	}
	// Closing may run callbacks, which must not hold up other finalizers.
	runtime.SetFinalizer(s, func(s *EventSet) { go s.end(closed) }) //nolint:errcheck // nobody is left to tell
	return s, nil
}

// Measure counts the events while work runs.
func Measure(scope Scope, work func(), events ...string) (values []Value, err error) {
	set, err := NewEventSet(scope, events...)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, set.Close()) }()
	if err := set.Start(); err != nil {
		return nil, err
	}
	work()
	return set.Stop()
}

// settled waits out another goroutine's change of phase.
func (s *EventSet) settled() uint64 {
	for {
		if state := s.state.Load(); state&phaseMask != busy {
			return state
		}
		time.Sleep(20 * time.Microsecond)
	}
}

// seize makes the set busy, and returns the phase that it was in.
func (s *EventSet) seize() (phase uint64) {
	for {
		if state := s.settled(); s.state.CompareAndSwap(state, state&^phaseMask|busy) {
			return state & phaseMask
		}
	}
}

// yield ends the busy phase. It is deferred, in case a callback ends the goroutine.
func (s *EventSet) yield(phase *uint64) { s.state.Store((s.state.Load() | phaseMask) + 1 | *phase) }

func phaseError(phase uint64) error {
	return [...]error{stopped: ErrNotRunning, running: ErrRunning, closed: ErrClosed}[phase]
}

// Start begins counting from zero. In Goroutine and Thread scope, it is the
// calling goroutine that is counted.
func (s *EventSet) Start() error {
	if s.settled()&phaseMask == running {
		return ErrRunning
	}
	phase := s.seize()
	defer s.yield(&phase)
	if phase != stopped {
		return phaseError(phase)
	}
	if s.scope == Thread {
		runtime.LockOSThread()
		s.owner = rt.GoroutineID()
	}
	overflow := s.newDispatcher()
	if err := s.meters.start(); err != nil {
		return errors.Join(err, s.unlockThread())
	}
	s.overflow = overflow
	overflow.start(s)
	phase = running
	return nil
}

// Read appends the events' values to values, in the order named. Cumulative
// ones cover the time since Start or Reset. A stopped set gives those of its Stop.
func (s *EventSet) Read(values []Value) ([]Value, error) {
	for {
		state := s.state.Load()
		if state&phaseMask != running {
			if state = s.settled(); state&phaseMask != running {
				return s.appendFinal(values, state&phaseMask, s.final.Load())
			}
		}
		all := slices.Grow(values, len(s.columns))[:len(values)+len(s.columns)]
		if into := all[len(values):]; s.direct != nil {
			s.direct.Read(into)
			s.stamp(into)
		} else {
			s.collect(Meter.Read, into)
		}
		if s.state.Load() == state {
			return all, nil
		}
	}
}

func (s *EventSet) stamp(values []Value) {
	columns := s.columns[:len(values)]
	for i := range values {
		columns[i].stamp(&values[i])
	}
}

var scratchValues = sync.Pool{New: func() any { return new([]Value) }}

func (s *EventSet) collect(read func(Meter, []Value), into []Value) {
	room := scratchValues.Get().(*[]Value)
	*room = slices.Grow((*room)[:0], 2*len(s.terms))
	terms := s.meters.collect(read, (*room)[:2*len(s.terms)])
	for i := range into {
		into[i] = s.columns[i].evaluate(terms)
	}
	scratchValues.Put(room)
}

func (s *EventSet) appendFinal(values []Value, phase uint64, final *[]Value) ([]Value, error) {
	if phase == closed || final == nil {
		return values, phaseError(phase)
	}
	return append(values, *final...), nil
}

// Reset begins a new interval. Libraries' own numbers do not change.
func (s *EventSet) Reset() error {
	if _, err := s.lap(); !errors.Is(err, ErrNotRunning) {
		return err
	}
	return nil // it has never counted anything
}

// Accum adds the cumulative events' values to totals and replaces the others,
// then begins a new interval with nothing lost in between. totals is empty, or
// has a value for each event.
func (s *EventSet) Accum(totals []Value) ([]Value, error) {
	if len(totals) != 0 && len(totals) != len(s.columns) {
		return totals, fmt.Errorf("papi: Accum got %d totals for %d events", len(totals), len(s.columns))
	}
	values, err := s.lap()
	if len(totals) == 0 {
		return append(totals, values...), err
	}
	for i, v := range values {
		totals[i] = accumulate(totals[i], v)
	}
	return totals, err
}

// lap returns the interval's values and begins the next.
func (s *EventSet) lap() ([]Value, error) {
	for {
		state := s.settled()
		if state&phaseMask == running {
			if values := s.lapRunning(state); values != nil {
				return values, nil
			}
			continue
		}
		final := s.final.Load()
		values, err := s.appendFinal(nil, state&phaseMask, final)
		if err != nil || s.final.CompareAndSwap(final, s.emptied(values)) {
			return values, err
		}
	}
}

func (s *EventSet) lapRunning(state uint64) []Value {
	s.resetting.Add(1)
	defer s.resetting.Add(-1)
	if s.state.Load() != state {
		return nil
	}
	values := make([]Value, len(s.columns))
	s.collect(Meter.Reset, values)
	s.overflow.carry(values)
	return values
}

// emptied returns what values would be over an interval in which nothing happened.
func (s *EventSet) emptied(values []Value) *[]Value {
	empty := slices.Clone(values)
	for i, v := range empty {
		switch v.kind {
		case Cumulative:
			empty[i] = IntValue(0, Cumulative)
		case Distribution:
			empty[i] = Value{}
		default:
			continue
		}
		s.columns[i].stamp(&empty[i])
	}
	return &empty
}

var errOtherGoroutine = errors.New("papi: a set in Thread scope must be stopped by the goroutine that started it")

// Stop ends the interval and returns its values. It waits for overflow handlers,
// unless one of them called it, and reports any that panicked. The set can start again.
func (s *EventSet) Stop() ([]Value, error) {
	values, handlers, err := s.end(stopped)
	return values, errors.Join(err, handlers.wait())
}

// Close stops the set if it is running, and releases it. A set that becomes
// unreachable is closed in time, unless it has an overflow handler.
func (s *EventSet) Close() error {
	if s == nil {
		return nil
	}
	runtime.SetFinalizer(s, nil)
	_, handlers, err := s.end(closed)
	return errors.Join(err, handlers.wait())
}

// end takes the set to the stopped or closed phase. The handlers are waited for
// afterwards, so that they can read it.
func (s *EventSet) end(target uint64) (values []Value, handlers *dispatcher, err error) {
	phase := s.seize()
	defer s.yield(&phase)
	switch {
	case target == stopped && phase != running:
		return nil, s.overflow, phaseError(phase)
	case target == stopped && s.scope == Thread && s.owner != rt.GoroutineID():
		return nil, nil, errOtherGoroutine
	case phase == closed:
		return nil, nil, nil
	case phase == running:
		for s.resetting.Load() > 0 {
			time.Sleep(20 * time.Microsecond)
		}
		phase = stopped
		s.overflow.disarm()
		final := make([]Value, len(s.columns))
		s.collect(Meter.Stop, final)
		s.final.Store(&final)
		s.overflow.finish(final)
		values, err = slices.Clone(final), s.unlockThread()
	}
	if phase = target; target == closed {
		err = errors.Join(err, s.meters.close())
	}
	return values, s.overflow, err
}

func (s *EventSet) unlockThread() error {
	if s.scope != Thread {
		return nil
	}
	if s.owner != rt.GoroutineID() {
		return errOtherGoroutine
	}
	runtime.UnlockOSThread()
	return nil
}

// Write sets one of the set's events, which must match exactly one variable that
// its library declared with sde.Writable.
func (s *EventSet) Write(event string, value int64) error {
	if s.settled()&phaseMask == closed {
		return ErrClosed
	}
	i, err := findColumn(s.columns, s.terms, event)
	if err != nil {
		return err
	}
	err = errors.New("only a library's variable can be written")
	if meter, index, ok := s.sdeMeterOf(i); ok {
		err = meter.viewOf(index).Write(value)
	}
	if err != nil {
		return &EventError{Event: event, Err: err}
	}
	return nil
}

func (s *EventSet) meterOf(column int) (meter Meter, index int) {
	if term, alone := s.columns[column].term(); alone {
		return s.meters.locate(term)
	}
	return nil, 0
}

func (s *EventSet) sdeMeterOf(column int) (*sdeMeter, int, bool) {
	meter, index := s.meterOf(column)
	m, ok := meter.(*sdeMeter)
	return m, index, ok
}
