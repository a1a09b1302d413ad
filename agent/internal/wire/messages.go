package wire

// The requests that every agent answers.
const (
	Hello    = "hello"    // no arguments and no messages
	Events   = "events"   // Query; an Event for each
	Snapshot = "snapshot" // Query; a gob stream of Metric lists, in which one with many points is several
	Write    = "write"    // Assignment; no messages
	Count    = "count"    // Counting; an empty Reading once started, then one for each Step
)

// MaxEvents limits the events or patterns of one request.
const MaxEvents = 1024

// A Query picks events by pattern.
type Query struct {
	Patterns []Text
	// Follow has the agent send an empty Event after those that exist, and go on with
	// those that are declared later, until it stops or the client sends a message.
	Follow bool
}

// An Assignment is a value for a Writable event.
type Assignment struct {
	Event Text
	Value int64
}

// Counting starts an event set.
type Counting struct {
	Events []Text // none is derived
	// WholeLife counts from the start of the process, and waits for events that
	// are not declared yet.
	WholeLife bool
}

// A Step is what a client asks of its running event set.
type Step string

// The steps, which are those of a papi.Meter.
const (
	Read  Step = "read"
	Reset Step = "reset"
	Stop  Step = "stop"
)

// A Reading has a value for each event. The last answers Stop, or comes unasked
// as the agent stops.
type Reading struct {
	Values        []Value
	Units         []Text `json:",omitempty"`
	Last, Unasked bool   `json:",omitempty"`
}

// LauncherVariable is the environment variable in which a launcher gives its
// address and, after a space, a secret for the agent to send there.
const LauncherVariable = "SDE_LAUNCHER"
