package remote

import (
	"sync"

	"github.com/sdekit/sdekit/internal/bridge"
	"github.com/sdekit/sdekit/papi"
)

// An EventSet counts other processes: their kernel events from outside, and their
// sde and go events through their agents. Derived events may mix them.
//
// A process that ends with agent.Stop leaves its last reading. If it ends without,
// the agent's events have no value. A set that names none of them needs no agent.
type EventSet struct {
	*papi.EventSet
	family *family  // of a set made by NewChildrenSet, if it needs agents
	units  sync.Map // of the names that have had a value
}

// NewEventSet returns a stopped set in the scope papi.PID(pid).
func NewEventSet(pid int, events ...string) (*EventSet, error) {
	s := new(EventSet)
	return s.open(papi.PID(pid), events, func(names []papi.Name) (papi.Meter, error) {
		client, err := Dial(pid)
		if err != nil {
			return nil, err
		}
		m := &meter{client: client, names: names, units: &s.units}
		// A trial has a bad name refused now, as in any other set.
		defer m.Close()
		return m, m.Start()
	})
}

// NewChildrenSet returns a stopped set in the scope papi.Children. It counts the sde
// and go events of each process that has [EventSet.Env] in its environment and runs
// the agent, from that process's start, and adds up the cumulative ones. An event
// that none declares has a value that says so.
func NewChildrenSet(events ...string) (*EventSet, error) {
	s := new(EventSet)
	return s.open(papi.Children, events, func(names []papi.Name) (_ papi.Meter, err error) {
		s.family = &family{names: names, units: &s.units}
		s.family.launcher, err = Launch(s.family.adopt)
		return s.family, err
	})
}

func (s *EventSet) open(scope papi.Scope, events []string, open func([]papi.Name) (papi.Meter, error)) (*EventSet, error) {
	set, err := bridge.NewEventSet(scope, open, events)
	if err != nil {
		return nil, err
	}
	s.EventSet = set.(*papi.EventSet)
	return s, nil
}

// Env returns the variables, if any, to add to a command's environment.
func (s *EventSet) Env() []string {
	if s.family == nil {
		return nil
	}
	return []string{s.family.launcher.Env()}
}

// Unit returns the unit of one of the set's sde or go events, once it has had a value.
func (s *EventSet) Unit(event string) (unit string, known bool) {
	name, _ := papi.ParseName(event) // a derived event has no unit
	kept, known := s.units.Load(name.String())
	unit, _ = kept.(string)
	return unit, known
}
