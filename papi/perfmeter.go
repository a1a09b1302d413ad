package papi

import (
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
	scale float64
	marks Mark
}

func newPerfMeter(set *perf.Set) *perfMeter {
	m := &perfMeter{set: set}
	for _, event := range set.Events() {
		format := perfFormat{scale: event.Scale}
		if event.UserOnly() {
			format.marks = UserOnly
		}
		m.formats = append(m.formats, format)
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
	defer m.mu.Unlock()
	m.report(values)
}

func (m *perfMeter) Reset(values []Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(values)
	m.set.Rebase()
}

func (m *perfMeter) Stop(values []Value) {
	m.disarm()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(values)
	m.set.Stop()
}

func (m *perfMeter) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.set.Close()
	return nil
}

func (m *perfMeter) report(values []Value) {
	var marks Mark
	if !m.set.Complete() {
		marks = Incomplete
	}
	readings := m.set.Read()
	for i := range readings {
		reading, format := &readings[i], m.formats[i]
		if reading.Err != nil {
			values[i] = InvalidValue(perfError(reading.Err))
			continue
		}
		value := IntValue(int64(reading.Value), Cumulative)
		if format.scale != 0 {
			value = FloatValue(float64(reading.Value)*format.scale, Cumulative)
		}
		values[i] = value.WithMarks(marks | format.marks).WithCoverage(reading.Coverage)
	}
}
