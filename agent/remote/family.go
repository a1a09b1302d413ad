package remote

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/papi"
)

var errNotStarted = fmt.Errorf("%w: no agent has started", papi.ErrNoValue)

// A family is the meter of all the agents among a command's processes.
type family struct {
	names    []papi.Name
	units    *sync.Map
	launcher *Launcher

	mu      sync.Mutex
	members []*meter        // whose counts go on
	ended   []papi.Value    // the total of the others in this interval; nil if there is none
	met     map[Client]bool // nil while stopped
	partial bool            // a process started a second agent, which would count all again
}

func (f *family) Start() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.members, f.ended, f.met, f.partial = nil, nil, map[Client]bool{}, false
	return nil
}

func (f *family) adopt(client *Client, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.met == nil {
		return
	}
	if err != nil {
		f.ended = f.add(f.ended, invalid(f.names, err))
		return
	}
	process := Client{pid: client.pid, born: client.born}
	if f.met[process] {
		f.partial = true
		return
	}
	f.met[process] = true
	// A script may run thousands of programs, whose connections must not add up.
	f.members = slices.DeleteFunc(f.members, func(m *meter) bool {
		gone := !m.client.running()
		if gone {
			f.ended = f.include(f.ended, m, (*meter).Stop)
		}
		return gone
	})
	m := &meter{client: client, names: f.names, wholeLife: true, units: f.units}
	_ = m.Start() // its values have the error
	f.members = append(f.members, m)
}

func (f *family) include(total []papi.Value, m *meter, step func(*meter, []papi.Value)) []papi.Value {
	values := make([]papi.Value, len(f.names))
	step(m, values)
	return f.add(total, values)
}

// add returns the sum in place of values.
func (f *family) add(total, values []papi.Value) []papi.Value {
	for i := range total {
		values[i] = plus(f.names[i], total[i], values[i])
	}
	return values
}

func plus(name papi.Name, a, b papi.Value) papi.Value {
	absent := func(v papi.Value) bool {
		return errors.Is(v.Err(), registry.ErrUndeclared) || errors.Is(v.Err(), papi.ErrUnknownEvent) || errors.Is(v.Err(), errStopped)
	}
	switch {
	case absent(b):
		return a
	case absent(a), b.Err() != nil:
		return b
	case a.Err() != nil:
		return a
	case a.Kind() != papi.Cumulative || b.Kind() != papi.Cumulative:
		return papi.InvalidValue(&papi.EventError{
			Event: name.String(), Err: papi.ErrNoValue, Reason: "several processes have it, and only cumulative events add up", Remedy: "count one process alone",
		})
	}
	sum := papi.FloatValue(a.Float()+b.Float(), papi.Cumulative)
	x, xWhole := a.Int()
	if y, yWhole := b.Int(); xWhole && yWhole && sum.Float() < 1<<62 {
		sum = papi.IntValue(x+y, papi.Cumulative)
	}
	return sum.WithMarks(a.Marks() | b.Marks())
}

func (f *family) collect(values []papi.Value, step func(*meter, []papi.Value)) {
	total := f.ended
	for _, m := range f.members {
		total = f.include(total, m, step)
	}
	switch {
	case total != nil:
	case len(f.met) > 0:
		total = invalid(f.names, errStopped)
	default:
		total = invalid(f.names, errNotStarted)
	}
	if copy(values, total); f.partial {
		markIncomplete(values)
	}
}

func (f *family) Read(values []papi.Value) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.collect(values, (*meter).Read)
}

func (f *family) Reset(values []papi.Value) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.collect(values, (*meter).Reset)
	f.members, f.ended = slices.DeleteFunc(f.members, func(m *meter) bool { return m.conn == nil }), nil
}

func (f *family) Stop(values []papi.Value) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.collect(values, (*meter).Stop)
	f.members, f.met = nil, nil
	for i, name := range f.names {
		if errors.Is(values[i].Err(), errNotStarted) && !name.Optional {
			values[i] = papi.InvalidValue(fmt.Errorf("the command has no %v: %w", name, ErrNoAgent))
		}
	}
}

func (f *family) Close() error { return f.launcher.Close() }
