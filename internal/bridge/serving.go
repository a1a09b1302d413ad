package bridge

var (
	// BoundWaits applies registry.BoundWaits to a new *EventSet.
	BoundWaits func(set any)

	// Describe turns a registry.Description into an Event.
	Describe func(description any) any
)
