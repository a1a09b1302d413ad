// Package trace is the model of an event trace. Every reader gives a [Stream],
// and every analysis and writer takes one.
package trace

import (
	"errors"
	"io"
	"iter"
	"math"
	"time"
)

// A Kind says what happened, and so which fields of an [Event] mean something.
type Kind uint8

const (
	// Enter begins the region Ref. If its role is one that [Role.Meets], ID is the round and
	// Size the number of parties: the locations that enter Ref with the same ID meet.
	Enter Kind = iota + 1
	// Leave ends the location's innermost region, which is Ref.
	Leave
	// Send starts the message ID of the flow Ref, which is a region. It has Size bytes.
	Send
	// Receive ends a wait with the message ID of the flow Ref. Messages that share
	// a flow and an ID pair up in order.
	Receive
	// Value is a reading of the metric Ref; see [Event.Float].
	Value
	// Sample stands for [Event.Float] of the metric Ref, in the call stack whose innermost frame is Size.
	Sample
	// Gap says that the location's last Size events are missing, from ID nanoseconds ago.
	Gap
	// Sent completes a send that was flagged [Awaited], inside the call that waits for it.
	Sent
	// Post says that the receive of a message was posted Size nanoseconds ago, inside an
	// earlier call. It comes before its Receive, but files may tell only just before.
	// A Receive without one was posted by the region that it is in.
	Post
)

func (k Kind) String() string {
	if k < Enter || k > Post {
		return "unknown"
	}
	return [...]string{"enter", "leave", "send", "receive", "value", "sample", "gap", "sent", "post"}[k-Enter]
}

// Flags qualify an event.
type Flags uint8

const (
	// Inferred events keep regions nested where the real one is lost, outside the
	// window or never happened. Their times are bounds, not measurements.
	Inferred Flags = 1 << iota
	// Inexact values were marked so when they were read: scaled, say.
	Inexact
	// Whole values are in Size, exactly.
	Whole
	// Awaited sends may have to wait for their receiver, and a [Sent] follows them.
	Awaited
	// Root marks the Enter of a collective's root.
	Root
	// Empty marks the Enter of a collective in which the location receives no data.
	Empty
)

// An Event is something that happened at one location. Location and Ref index the [Definitions].
type Event struct {
	Time     time.Duration // since the run's start
	ID       uint64
	Size     int64
	Location int32
	Ref      int32
	Kind     Kind
	Flags    Flags
}

// Float returns a sample's weight, or a value, which is NaN if the metric could not be read.
func (e *Event) Float() float64 {
	if e.Flags&Whole != 0 {
		return float64(e.Size)
	}
	return math.Float64frombits(e.ID)
}

// A Stream gives the events of a run in order of time. At each location regions
// nest properly, and all are left by the end. A location lives from its first event to
// its last, and works in that time unless its innermost region has another role.
type Stream interface {
	// Next returns some more events, which are valid until the next call, or io.EOF.
	Next() ([]Event, error)
	// Definitions returns what events refer to. Locations are added as they appear.
	Definitions() *Definitions
	// Status says what is missing. It is final once Next has returned io.EOF.
	Status() Status
}

// A Reader is a stream from files.
type Reader interface {
	Stream
	io.Closer
}

// A Status says how far a trace can be trusted.
type Status struct {
	Incomplete bool     // its file was cut off or damaged
	Lost       uint64   // events that the tracer dropped, in the whole run
	Notes      []string // all that is missing, in words
}

// A Window is the part of a run between two times, both included. A zero To means the end.
type Window struct{ From, To time.Duration }

// Events yields each event of s, valid until the next, and lastly any error.
func Events(s Stream) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		for {
			events, err := s.Next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
			for i := range events {
				if !yield(&events[i], nil) {
					return
				}
			}
		}
	}
}
