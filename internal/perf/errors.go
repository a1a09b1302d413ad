package perf

import (
	"errors"
	"fmt"

	"github.com/sdekit/sdekit/internal/registry"
)

// The classes of [Error], which are papi's.
var (
	ErrBadName      = registry.ErrBadName
	ErrUnknown      = registry.ErrUnknownEvent
	ErrUnsupported  = registry.ErrUnsupported
	ErrNotPermitted = registry.ErrNotPermitted
)

// An Error says why an event cannot be counted, and what to do about it. It
// converts to a papi.EventError.
type Error struct {
	Event  string
	Err    error // one of the classes, or the system's error
	Reason string
	Remedy string
}

func (e *Error) Error() string { return registry.ErrorText(e.Event, e.Err, e.Reason, e.Remedy) }

func (e *Error) Unwrap() error { return e.Err }

func badName(format string, args ...any) *Error {
	return &Error{Err: ErrBadName, Reason: fmt.Sprintf(format, args...)}
}

func unsupported(reason, remedy string) *Error {
	return &Error{Err: ErrUnsupported, Reason: reason, Remedy: remedy}
}

func notPermitted(reason, remedy string) *Error {
	return &Error{Err: ErrNotPermitted, Reason: reason, Remedy: remedy}
}

func noPMU() *Error {
	return unsupported("this machine exposes no hardware counters (no PMU)",
		"use a software event such as perf::task-clock, or run on bare metal or a virtual machine with its PMU enabled")
}

// about returns the error as one of the named event.
func (e *Error) about(event string) error {
	named := *e
	named.Event = event
	return &named
}

// renamed returns err, which may be nil, as an error of another event.
func renamed(err error, event string) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.about(event)
	}
	return err
}
