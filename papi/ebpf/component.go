package ebpf

import (
	"errors"

	"github.com/sdekit/sdekit/internal/perf"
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
		} else if err := d.check(); err != nil {
			events[i].Err = about(name, err)
		}
	}
	return events
}

// Takes leaves to perf the names that it will refuse for a better reason than the scope.
func (component) Takes(scope papi.Scope, name papi.Name) bool {
	if scope != papi.Goroutine || name.Component != "perf" || len(name.Labels) > 0 || name.Statistic != "" {
		return false
	}
	event, err := perf.Resolve(name.Event)
	if err != nil {
		return false
	}
	_, err = event.Probe()
	return !errors.Is(err, perf.ErrUnsupported)
}

func (component) Open(scope papi.Scope, names []papi.Name) (papi.Meter, error) {
	if len(names) == 0 {
		return nil, errors.New("ebpf: no event is named")
	}
	var terms []term
	for _, name := range names {
		if scope == papi.Goroutine && name.Component != componentName {
			continue // Takes took it
		}
		t, err := parseTerm(name)
		if err != nil {
			return nil, about(name, err)
		}
		terms = append(terms, t)
	}
	switch {
	case scope != papi.Goroutine:
		return openTaskMeter(scope, terms)
	case len(terms) > 0:
		return nil, about(terms[0].name, notForGoroutines("it happens to threads, and a goroutine that waits has none"))
	default:
		return openGoroutineMeter(names)
	}
}

// about returns err as an error of the named event.
func about(name papi.Name, err error) *papi.EventError {
	named := papi.EventError{Err: err}
	if e, ok := errors.AsType[*papi.EventError](err); ok {
		named = *e
	} else if e, ok := errors.AsType[*perf.Error](err); ok {
		named = papi.EventError(*e)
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

// otherScopes is the remedy for whatever stops a goroutine from being counted.
const otherScopes = "use papi.Thread, which locks the goroutine to its thread, or papi.Process"

func notForGoroutines(reason string) error {
	return &papi.EventError{Err: papi.ErrScope, Reason: reason, Remedy: otherScopes}
}
