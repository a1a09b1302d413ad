package papi

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/sdekit/sdekit/internal/formula"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// regionReads measures regions by reading an event set as they begin and end.
// In Goroutine and Thread scope each goroutine has a set while it is in a region.
type regionReads struct {
	scope   Scope
	terms   []int // of the watch
	names   []Name
	shared  *EventSet // in the other scopes
	readers rt.Local[regionReader]

	mu       sync.Mutex
	idle     []*EventSet
	lent     map[*EventSet]bool
	stopped  bool
	whenIdle func()
}

type regionReader struct {
	set    *EventSet
	err    error
	starts []Value // the terms as each open region began
	now    []Value
}

// readTotals is a path's share.
type readTotals struct {
	mu     sync.Mutex
	values []Value
}

func newRegionReads(scope Scope, all []Name, terms []int) (*regionReads, error) {
	r := &regionReads{scope: scope, terms: terms, lent: map[*EventSet]bool{}}
	r.readers.Abandon = func(reader *regionReader) {
		r.giveBack(reader.set, false)
		*reader = regionReader{}
	}
	for _, term := range terms {
		if all[term].statistic().Kind == registry.StatQuantile {
			return nil, &EventError{
				Event: all[term].String(), Err: ErrScope, Reason: "the quantiles of separate visits do not add up",
				Remedy: "use :CNT or :SUM, or a Recorder without papi.RegionScope",
			}
		}
		r.names = append(r.names, all[term])
	}
	set, err := r.newSet()
	if err != nil {
		return nil, forRegions(err)
	}
	for i, name := range r.names {
		if meter, index, ok := set.sdeMeterOf(i); ok && meter.viewOf(index).MixesKinds() {
			return nil, errors.Join(errNotAdditive(name), set.Close())
		}
	}
	if err := set.keepFromCallbacks(); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	if scope == Goroutine || scope == Thread {
		r.idle = append(r.idle, set)
		return r, nil
	}
	if err := set.Start(); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	r.shared = set
	return r, nil
}

func init() {
	registry.KeepFromCallbacks = func(set any) error { return set.(*EventSet).keepFromCallbacks() }
}

// keepFromCallbacks readies a set to be read under libraries' locks.
func (s *EventSet) keepFromCallbacks() error {
	for i, name := range s.terms {
		m, index := s.meters.locate(i)
		switch meter, ok := m.(*sdeMeter); {
		case !ok:
		case meter.viewOf(index).HasCallback():
			return &EventError{Event: name.String(), Err: registry.ErrCallback}
		default:
			meter.inLibrary = true // for callbacks that are declared later
		}
	}
	return nil
}

func errNotAdditive(name Name) error {
	return &EventError{
		Event: name.String(), Err: ErrScope, Reason: "its values in regions do not add up",
		Remedy: "watch a group's members instead, and variables and gauges with papi.RegionScope(papi.Process)",
	}
}

// forRegions says how a region gets another scope.
func forRegions(err error) error {
	if e, ok := errors.AsType[*EventError](err); ok && errors.Is(e, ErrScope) {
		if e.Remedy != "" {
			e.Remedy += "; "
		}
		e.Remedy += "WatchRegions takes a scope as papi.RegionScope(scope)"
	}
	return err
}

func (r *regionReads) newSet() (*EventSet, error) {
	columns := make([]column, len(r.names))
	for i, name := range r.names {
		columns[i] = column{&formula.Formula{Term: i}, &origin{event: name.String(), scope: r.scope}}
	}
	return newEventSet(r.scope, columns, r.names)
}

// borrow returns a set that counts the calling goroutine.
func (r *regionReads) borrow() (set *EventSet, err error) {
	if r.shared != nil {
		return r.shared, nil
	}
	r.mu.Lock()
	if last := len(r.idle) - 1; last >= 0 {
		set, r.idle = r.idle[last], r.idle[:last]
	}
	isStopped, isFull := r.stopped, r.scope == Thread && len(r.lent) >= maxLockedThreads
	r.mu.Unlock()
	if isStopped {
		return nil, ErrClosed
	}
	if set == nil && isFull {
		return nil, errTooManyThreads
	}
	if set == nil {
		if set, err = r.newSet(); err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	r.lent[set], isStopped = true, r.stopped
	r.mu.Unlock()
	if err = ErrClosed; !isStopped {
		err = set.Start()
	}
	if err != nil {
		r.giveBack(set, false)
		return nil, err
	}
	return set, nil
}

// maxLockedThreads keeps goroutines that block in regions from taking all 10,000 threads that Go allows.
const maxLockedThreads = 1000

var errTooManyThreads = fmt.Errorf("papi: over %d goroutines were in regions at once, each locked to a thread; use Goroutine scope", maxLockedThreads)

// maxIdleSets bounds the descriptors kept after a burst of goroutines.
const maxIdleSets = 64

func (r *regionReads) giveBack(set *EventSet, reusable bool) {
	if set == nil || set == r.shared {
		return
	}
	if reusable {
		_, err := set.Stop()
		reusable = err == nil
	}
	r.mu.Lock()
	delete(r.lent, set)
	if reusable = reusable && !r.stopped && len(r.idle) < maxIdleSets; reusable {
		r.idle = append(r.idle, set)
	}
	r.mu.Unlock()
	if !reusable {
		_ = set.Close() // it fails only to unlock a goroutine that has exited
	}
	r.leaveIfIdle()
}

func (reader *regionReader) appendReading(values []Value, terms int) []Value {
	err := reader.err
	if err == nil {
		if values, err = reader.set.Read(values); err == nil {
			return values
		}
	}
	return append(values, slices.Repeat([]Value{InvalidValue(err)}, terms)...)
}

func (r *regionReads) enter() {
	reader := r.readers.Acquire()
	if len(reader.starts) == 0 {
		reader.set, reader.err = r.borrow()
	}
	reader.starts = reader.appendReading(reader.starts, len(r.terms))
}

func (r *regionReads) leave(totals *readTotals, counts bool) {
	reader := r.readers.Get()
	start := len(reader.starts) - len(r.terms)
	if counts {
		reader.now = reader.appendReading(reader.now[:0], len(r.terms))
		totals.add(reader.starts[start:], reader.now)
	}
	if reader.starts = reader.starts[:start]; start == 0 {
		r.giveBack(reader.set, true)
		reader.set = nil
		r.readers.Release(reader)
	}
}

func (t *readTotals) add(before, after []Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = make([]Value, len(after))
	}
	for i, v := range after {
		// An event that was not declared yet as the region began has counted from zero.
		if v.kind == Cumulative && !errors.Is(before[i].Err(), ErrNoValue) {
			if v = calculate('-', v, before[i]); v.marks&Scaled != 0 && v.Float() < 0 {
				v.bits = 0 // a scaled estimate can fall
			}
		}
		t.values[i] = accumulate(t.values[i], v)
	}
}

func (t *readTotals) read() []Value {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.values)
}

// stop releases the sets and calls leave, which in Thread scope has to wait
// until every locked goroutine has left its regions and been unlocked.
func (r *regionReads) stop(leave func()) {
	if r == nil {
		leave()
		return
	}
	r.mu.Lock()
	sets := r.idle
	r.idle, r.stopped, r.whenIdle = nil, true, leave
	if r.scope != Thread {
		sets = slices.AppendSeq(sets, maps.Keys(r.lent))
		clear(r.lent)
	}
	r.mu.Unlock()
	if r.shared != nil {
		sets = append(sets, r.shared)
	}
	for _, set := range sets {
		_ = set.Close() // the report is complete without it
	}
	r.leaveIfIdle()
}

func (r *regionReads) leaveIfIdle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.whenIdle != nil && len(r.lent) == 0 {
		r.whenIdle()
		r.whenIdle = nil
	}
}
