package papi

import (
	"errors"
	"fmt"
	"os"

	"github.com/sdekit/sdekit/internal/perf"
)

func init() { Register(perfComponent{}) }

// perfComponent supplies the events of Linux's perf_event_open.
type perfComponent struct{}

func (perfComponent) Name() string { return "perf" }

func (perfComponent) Events() []Event {
	var events []Event
	for _, e := range perf.List() {
		events = append(events, Event{Name: perfName(e.Name), Kind: Cumulative, Unit: e.Unit, Help: e.Help, Err: perfError(e.Err)})
	}
	return events
}

func (perfComponent) Open(scope Scope, names []Name) (Meter, error) {
	if len(names) == 0 {
		return nil, errors.New("papi: no perf event is named")
	}
	events := make([]perf.Event, len(names))
	for i, name := range names {
		if len(name.Labels) > 0 || name.Statistic != "" {
			return nil, &EventError{Event: name.String(), Err: ErrBadName, Reason: "perf events have no labels or statistics"}
		}
		var err error
		if events[i], err = perf.Resolve(name.Event); err != nil {
			return nil, perfError(err)
		}
	}
	target, err := perfTarget(scope, events[0])
	if err != nil {
		return nil, err
	}
	set, err := perf.NewSet(target, events)
	if err != nil {
		return nil, perfError(err)
	}
	return newPerfMeter(set), nil
}

// perfTarget translates a scope. The event is the one to blame if it cannot.
func perfTarget(scope Scope, event perf.Event) (perf.Target, error) {
	pid, isPID := scope.PID()
	switch {
	case scope == Process, isPID && pid == os.Getpid():
		return perf.Process, nil
	case scope == Thread:
		return perf.Thread, nil
	case scope == Children:
		return perf.Children, nil
	case isPID && pid > 0:
		return perf.PID(pid), nil
	case isPID:
		return perf.Target{}, &EventError{Event: perfName(event.Name), Err: ErrScope, Reason: fmt.Sprintf("%d is not a process id", pid)}
	}
	// No other scope would help with an event that the machine lacks.
	if _, err := event.Probe(); errors.Is(err, perf.ErrUnsupported) {
		return perf.Target{}, perfError(err)
	}
	return perf.Target{}, &EventError{
		Event:  perfName(event.Name),
		Err:    ErrScope,
		Reason: "the kernel counts threads, and a goroutine moves between them",
		Remedy: "import github.com/sdekit/sdekit/papi/ebpf, which needs privilege, or use papi.Thread",
	}
}

func perfName(event string) string { return Name{Component: "perf", Event: event}.String() }

// perfError puts an error, which may be nil, in this package's terms.
func perfError(err error) error {
	e, ok := errors.AsType[*perf.Error](err)
	if !ok {
		return err
	}
	return &EventError{Event: perfName(e.Event), Err: e.Err, Reason: e.Reason, Remedy: e.Remedy}
}
