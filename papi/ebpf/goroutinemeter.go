//go:build linux && (amd64 || arm64)

package ebpf

import (
	"errors"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/papi"
)

// A goroutineMeter counts perf events for a goroutine and those attached to it.
type goroutineMeter struct {
	tracker *tracker
	terms   []goroutineTerm

	mu      sync.Mutex // also keeps a read from meeting unmapped memory
	tally   *registry.Tally
	starts  uint64 // tells a late attachment that its run is over
	members []*member
	settled counts // of members that have left
	missed  bool   // one could not be followed, or left in the middle of a turn
	lost    uint64 // as the interval began
}

// A member is a goroutine with its counts as it joined, or as the interval began.
type member struct {
	*goroutine
	base counts
}

type goroutineTerm struct {
	name    papi.Name
	event   perf.Event
	words   []int // whose sum a software event is
	counter int   // of a hardware event
	highest uint64
}

// softwareWords has the software events that the kernel keeps for every thread.
var softwareWords = map[uint64][]int{
	unix.PERF_COUNT_SW_CPU_CLOCK:        {clockWord},
	unix.PERF_COUNT_SW_TASK_CLOCK:       {clockWord},
	unix.PERF_COUNT_SW_PAGE_FAULTS:      {minorFaultsWord, majorFaultsWord},
	unix.PERF_COUNT_SW_PAGE_FAULTS_MIN:  {minorFaultsWord},
	unix.PERF_COUNT_SW_PAGE_FAULTS_MAJ:  {majorFaultsWord},
	unix.PERF_COUNT_SW_CONTEXT_SWITCHES: {switchesWord},
}

func newGoroutineTerm(name papi.Name) (t goroutineTerm, err error) {
	t.name = name
	if t.event, err = perf.Resolve(name.Event); err != nil || t.event.Hardware() {
		return t, err
	}
	if encoding := t.event.Encodings[0]; encoding.Type == unix.PERF_TYPE_SOFTWARE {
		t.words = softwareWords[encoding.Config[0]]
	}
	switch {
	case t.words == nil:
		return t, notForGoroutines("a goroutine has only CPU time, page faults, context switches and hardware counters")
	case t.event.Mode != perf.AllModes:
		return t, notForGoroutines("a goroutine's software events cover both user and kernel mode")
	default:
		return t, nil
	}
}

func openGoroutineMeter(names []papi.Name) (papi.Meter, error) {
	terms := make([]goroutineTerm, len(names))
	var err error
	for i, name := range names {
		if terms[i], err = newGoroutineTerm(name); err != nil {
			return nil, about(name, err)
		}
	}
	m := &goroutineMeter{}
	if m.tracker, err = sharedTracker.acquire(); err != nil {
		refusal := about(names[0], err)
		if refusal.Remedy != "" {
			refusal.Reason = "following a goroutine takes eBPF, and " + refusal.Reason
			refusal.Remedy += "; or "
		}
		refusal.Remedy += otherScopes
		return nil, refusal
	}
	for _, t := range terms {
		if t.event.Hardware() {
			if t.counter, err = m.tracker.openCounter(t.event); err != nil {
				return nil, errors.Join(about(t.name, err), m.Close())
			}
		}
		m.terms = append(m.terms, t)
	}
	return m, nil
}

func (m *goroutineMeter) Start() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.starts++
	start := m.starts
	m.rebase()
	m.tally = registry.StartOutsideTally(func() func() { return m.attach(start) })
	if _, err := m.join(); err != nil {
		m.stopTally()
		return about(m.terms[0].name, err)
	}
	return nil
}

func (m *goroutineMeter) join() (*member, error) {
	joined := new(member)
	m.members = slices.Grow(m.members, 1) // allocating comes first, so that it is not counted
	var err error
	if joined.goroutine, joined.base, err = m.tracker.follow(); err != nil {
		return nil, err
	}
	m.members = append(m.members, joined)
	return joined, nil
}

func (m *goroutineMeter) attach(start uint64) (detach func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tally == nil || m.starts != start {
		return func() {}
	}
	joined, err := m.join()
	m.missed = m.missed || err != nil
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if i := slices.Index(m.members, joined); i >= 0 {
			m.leave(joined)
			m.members = slices.Delete(m.members, i, i+1)
		}
	}
}

func (m *goroutineMeter) leave(leaving *member) {
	last, current := leaving.release()
	m.settled.addGrowth(&leaving.base, &last)
	m.missed = m.missed || !current
}

func (m *goroutineMeter) Read(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(values, false)
}

func (m *goroutineMeter) Reset(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(values, true)
}

func (m *goroutineMeter) Stop(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, leaving := range m.members {
		m.leave(leaving)
	}
	clear(m.members)
	m.members = m.members[:0]
	m.report(values, false)
	m.stopTally()
}

func (m *goroutineMeter) stopTally() {
	m.tally.Stop()
	m.tally = nil
}

func (m *goroutineMeter) Close() error {
	for _, t := range m.terms {
		if t.event.Hardware() {
			m.tracker.closeCounter(t.counter)
		}
	}
	return sharedTracker.release()
}

func (m *goroutineMeter) rebase() {
	m.settled, m.missed, m.lost = counts{}, false, m.tracker.board.lost.Load()
	for i := range m.terms {
		m.terms[i].highest = 0
	}
}

func (m *goroutineMeter) report(values []papi.Value, rebase bool) {
	if m.tally == nil {
		clear(values)
		return
	}
	total, complete := m.settled, !m.missed && m.lost == m.tracker.board.lost.Load()
	for _, counted := range m.members {
		now, current := counted.read()
		total.addGrowth(&counted.base, &now)
		complete = complete && current
		if rebase {
			counted.base = now
		}
	}
	for i := range m.terms {
		t := &m.terms[i]
		hasGaps := total[gapsWord] != 0 && (t.event.Hardware() || t.words[0] == clockWord)
		if values[i] = t.value(&total); values[i].Err() == nil && (!complete || hasGaps) {
			values[i] = values[i].WithMarks(papi.Incomplete)
		}
	}
	if rebase {
		m.rebase()
	}
}

func (t *goroutineTerm) value(c *counts) papi.Value {
	if !t.event.Hardware() {
		var n uint64
		for _, word := range t.words {
			n += c[word]
		}
		return amount(n, t.event.Unit)
	}
	own := c[hardwareWords+3*t.counter:]
	n, coverage := perf.Between([]perf.Count{{}}, []perf.Count{{Value: own[0], Enabled: own[1], Running: own[2]}})
	if coverage == 0 {
		return papi.InvalidValue(about(t.name, &papi.EventError{Err: papi.ErrNoValue, Reason: "it had no hardware counter while the goroutine ran"}))
	}
	t.highest = max(t.highest, n) // an extrapolation can fall, but a count must not
	v := papi.IntValue(int64(t.highest), papi.Cumulative)
	if t.event.Scale != 0 {
		v = papi.FloatValue(float64(t.highest)*t.event.Scale, papi.Cumulative)
	}
	if t.event.UserOnly() {
		v = v.WithMarks(papi.UserOnly)
	}
	return v.WithCoverage(coverage)
}
