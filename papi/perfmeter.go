package papi

import (
	"math"
	"sync"

	"github.com/sdekit/sdekit/internal/perf"
)

type perfMeter struct {
	formats []perfFormat
	wanted  map[int]perfAlarm // by event
	armed   []func()          // each stops an alarm

	mu  sync.Mutex // also keeps a read from meeting a closed descriptor
	set *perf.Set
}

// A perfFormat says how one event's counts become values.
type perfFormat struct {
	scale    float64
	zero     Value // has the form and the marks
	neverRan Value
}

func newPerfMeter(set *perf.Set) *perfMeter {
	m := &perfMeter{set: set}
	for _, event := range set.Events() {
		zero := IntValue(0, Cumulative)
		if event.Scale != 0 {
			zero = FloatValue(0, Cumulative)
		}
		if event.UserOnly() {
			zero = zero.WithMarks(UserOnly)
		}
		m.formats = append(m.formats, perfFormat{event.Scale, zero, InvalidValue(&EventError{
			Event:  perfName(event.Name),
			Err:    ErrNoValue,
			Reason: "it had no hardware counter at any time in the interval",
			Remedy: "measure for longer, or count fewer events",
		})})
	}
	return m
}

func (m *perfMeter) Start() error {
	m.mu.Lock()
	err := m.set.Start()
	m.mu.Unlock()
	if err == nil && m.wanted != nil {
		err = m.arm()
	}
	if err != nil {
		m.Stop(make([]Value, len(m.formats)))
		return perfError(err)
	}
	return nil
}

func (m *perfMeter) Read(values []Value) {
	m.mu.Lock()
	m.report(values, m.set.Refresh())
	m.mu.Unlock()
}

func (m *perfMeter) Reset(values []Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(values, m.set.Refresh())
	m.set.Rebase()
}

func (m *perfMeter) Stop(values []Value) {
	m.disarm()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(values, m.set.Refresh())
	m.set.Stop()
}

func (m *perfMeter) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.set.Close()
	return nil
}

// report gives the values at the last reading, which may have failed. It fills
// them in place: built by their constructors they slow a read measurably.
func (m *perfMeter) report(values []Value, failure error) {
	complete := m.set.Complete()
	for i := range m.formats {
		format, value := &m.formats[i], &values[i]
		count, coverage := m.set.Growth(i)
		if format.scale != 0 {
			count = math.Float64bits(float64(int64(count)) * format.scale)
		}
		*value = format.zero
		value.bits = count
		switch {
		case failure != nil:
			*value = InvalidValue(failure)
		case coverage == 0:
			*value = format.neverRan
		case !complete:
			*value = value.WithCoverage(coverage).WithMarks(Incomplete)
		case coverage < 1:
			*value = value.WithCoverage(coverage)
		}
	}
}
