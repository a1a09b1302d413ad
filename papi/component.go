package papi

import (
	"fmt"
	"slices"
	"sync"
)

// A Component supplies events. The components sde, perf and go are built in;
// others add themselves with [Register]. Its methods may be called concurrently.
type Component interface {
	// Name is the prefix of the component's events, without colons.
	Name() string

	// Events describes the component's events, available or not.
	Events() []Event

	// Open prepares to count the named events in scope, or returns an
	// [*EventError] for the first that cannot be. A name may be repeated.
	Open(scope Scope, names []Name) (Meter, error)
}

// A Substitute is a [Component] that counts events of others in a scope where
// they cannot.
type Substitute interface {
	// Takes reports whether the event is to be given to this component's Open,
	// in place of its own component's.
	Takes(scope Scope, name Name) bool
}

// A Meter counts one component's share of an event set.
//
// Each values argument has one element per name given to Open, and the meter
// sets them all. A reading that fails is an [InvalidValue], so that it spoils
// no other. Start, Stop and Close are never concurrent with each other. Read
// and Reset may be concurrent with any method; once Stop has begun, what they
// report is discarded.
type Meter interface {
	// Start begins an interval. It runs on the goroutine to be measured,
	// which in Thread scope is locked to its thread already.
	Start() error

	// Read reports the interval so far.
	Read(values []Value)

	// Reset reports the interval and begins the next at the same reading.
	Reset(values []Value)

	// Stop reports the interval and ends it. Start may follow.
	Stop(values []Value)

	// Close releases a stopped meter.
	Close() error
}

var components struct {
	sync.Mutex
	all []Component
}

// Register adds a component. It is meant for a package's init function, and
// panics if the name is taken.
func Register(c Component) {
	components.Lock()
	defer components.Unlock()
	if slices.ContainsFunc(components.all, func(old Component) bool { return old.Name() == c.Name() }) {
		panic(fmt.Sprintf("papi: component %q is registered twice", c.Name()))
	}
	components.all = append(components.all, c)
}

func allComponents() []Component {
	components.Lock()
	defer components.Unlock()
	return slices.Clip(components.all)
}
