package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/papi"
)

var (
	errStopped = fmt.Errorf("%w: the agent had stopped", papi.ErrNoValue)
	errDied    = errors.New("it ended without agent.Stop, so its last counts are lost")
)

// A meter is an event set that runs in an agent.
type meter struct {
	client    *Client
	names     []papi.Name
	wholeLife bool
	units     *sync.Map

	mu     sync.Mutex
	conn   *wire.Conn // nil once the count has ended
	hangUp context.CancelFunc
	last   []papi.Value // what it ended with
	early  bool         // the agent ended it
}

func (m *meter) Start() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	m.hangUp, m.early = cancel, false
	events := wire.Texts(wire.Each(m.names, papi.Name.String))
	if m.conn, err = m.client.call(ctx, wire.Count, wire.Counting{Events: events, WholeLife: m.wholeLife}); err == nil {
		m.conn.Within(wire.Patience)
		err = m.conn.Receive(new(wire.Reading))
	}
	if err = m.client.blame(err); err != nil {
		m.fail(err)
	}
	return err
}

func (m *meter) end(last []papi.Value) {
	m.hangUp()
	m.conn, m.last = nil, last
}

func (m *meter) fail(err error) { m.end(invalid(m.names, err)) }

func invalid(names []papi.Name, err error) []papi.Value {
	return wire.Each(names, func(name papi.Name) papi.Value {
		return papi.InvalidValue(&papi.EventError{Event: name.String(), Err: err})
	})
}

// take returns the values of a step, or those that the count ended with.
func (m *meter) take(step wire.Step) []papi.Value {
	if m.conn == nil {
		return m.last
	}
	_ = m.conn.Send(step) // an agent that has stopped has left a reading
	var reading wire.Reading
	m.conn.Within(wire.Patience)
	switch err := m.conn.Receive(&reading); {
	case errors.Is(err, wire.ErrGone):
		m.fail(m.client.blame(errDied))
	case err != nil:
		m.fail(m.client.blame(err))
	case len(reading.Values) != len(m.names) || len(reading.Units) != len(m.names):
		m.fail(m.client.blame(errors.New("its agent sent the wrong number of values")))
	default:
		values := wire.Each(reading.Values, wire.Value.Decode)
		for i, v := range values {
			if v.Err() == nil {
				m.units.Store(m.names[i].String(), string(reading.Units[i]))
			}
		}
		if m.early = reading.Unasked; reading.Last {
			m.end(values)
		}
		return values
	}
	return m.last
}

func (m *meter) Read(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	copy(values, m.take(wire.Read))
}

func (m *meter) Reset(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	copy(values, m.take(wire.Reset))
	if m.early {
		m.fail(errStopped) // its last reading is used up
	}
}

func (m *meter) Stop(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	copy(values, m.take(wire.Stop))
	if m.early && m.client.running() {
		markIncomplete(values) // it has gone on without its agent
	}
}

func (m *meter) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fail(errStopped)
	return nil
}

func markIncomplete(values []papi.Value) {
	for i, v := range values {
		if v.Err() == nil {
			values[i] = v.WithMarks(papi.Incomplete)
		}
	}
}
