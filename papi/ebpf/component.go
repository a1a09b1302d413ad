package ebpf

import (
	"errors"

	"github.com/sdekit/sdekit/papi"
)

const componentName = "ebpf"

func init() { papi.Register(component{}) }

type component struct{}

func (component) Name() string { return componentName }

func (component) Events() []papi.Event {
	refusal := checkKernel()
	events := make([]papi.Event, len(catalog))
	for i, d := range catalog {
		name := papi.Name{Component: componentName, Event: d.name}
		events[i] = papi.Event{Name: name.String(), Kind: d.kind(), Unit: d.unit, Help: d.help}
		if d.byCall() {
			events[i].Labels = []string{callLabel}
		}
		if refusal != nil {
			events[i].Err = about(name, refusal)
		} else if err := d.quantity.check(); err != nil {
			events[i].Err = about(name, err)
		}
	}
	return events
}

func (component) Open(scope papi.Scope, names []papi.Name) (papi.Meter, error) {
	if len(names) == 0 {
		return nil, errors.New("ebpf: no event is named")
	}
	terms := make([]term, len(names))
	for i, name := range names {
		var err error
		if terms[i], err = parseTerm(name); err != nil {
			return nil, about(name, err)
		}
	}
	if scope == papi.Goroutine {
		return nil, about(names[0], &papi.EventError{
			Err: papi.ErrScope, Reason: "it happens to threads, and a goroutine that waits has none",
			Remedy: "use papi.Thread or papi.Process",
		})
	}
	return openTaskMeter(scope, terms)
}

// about returns err as an error of the named event.
func about(name papi.Name, err error) *papi.EventError {
	named := papi.EventError{Err: err}
	if e, ok := errors.AsType[*papi.EventError](err); ok {
		named = *e
	}
	named.Event = name.String()
	return &named
}

func unsupported(reason, remedy string) error {
	return &papi.EventError{Err: papi.ErrUnsupported, Reason: reason, Remedy: remedy}
}

func badName(reason, remedy string) error {
	return &papi.EventError{Err: papi.ErrBadName, Reason: reason, Remedy: remedy}
}
