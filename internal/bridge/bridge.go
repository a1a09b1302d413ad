// Package bridge has what papi lends to the packages that carry events between
// processes. Package papi sets the functions; each any is the papi type named.
package bridge

var (
	// NewEventSet is papi.NewEventSet with the sde and go events, if there are
	// any, given to open, a func([]Name) (Meter, error). It returns an *EventSet.
	NewEventSet func(scope, open any, events []string) (set any, err error)

	// Rewind moves the start of a running *EventSet's interval back to the start
	// of the process, for its sde and go events. It must not be in use meanwhile.
	Rewind func(set any)

	// Stamp tells a *Value its event and Scope.
	Stamp func(value any, event string, scope any)
)
