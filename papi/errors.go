package papi

import (
	"errors"

	"github.com/sdekit/sdekit/internal/registry"
)

// The classes of [EventError], for [errors.Is].
var (
	// ErrBadName means that the text is not an event name.
	ErrBadName = registry.ErrBadName
	// ErrUnknownEvent means that no component has an event of that name.
	ErrUnknownEvent = registry.ErrUnknownEvent
	// ErrUnsupported means that this machine cannot count the event, whoever
	// asks. It also matches [errors.ErrUnsupported].
	ErrUnsupported = registry.ErrUnsupported
	// ErrNotPermitted means that the process lacks a privilege. It also matches
	// [io/fs.ErrPermission].
	ErrNotPermitted = registry.ErrNotPermitted
	// ErrScope means that the event cannot be counted in the scope asked for.
	ErrScope = registry.ErrScope
	// ErrNoValue means that the event has nothing to report at present, such as
	// the median of no values.
	ErrNoValue = registry.ErrNoValue
)

// Errors of an event set that is in the wrong state for a call.
var (
	ErrRunning    = errors.New("papi: the event set is running")
	ErrNotRunning = errors.New("papi: the event set is not running")
	ErrClosed     = errors.New("papi: the event set is closed")
)

// An EventError says why one event cannot be counted, and what to do about it.
type EventError struct {
	Event  string // the event's name
	Err    error  // the class, such as ErrUnsupported, or the underlying error
	Reason string // the cause in plain words, if Err does not say it all
	Remedy string // what the user can do, if anything
}

func (e *EventError) Error() string { return registry.ErrorText(e.Event, e.Err, e.Reason, e.Remedy) }

func (e *EventError) Unwrap() error { return e.Err }
