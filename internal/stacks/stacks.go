// Package stacks joins those who take call stacks outside the Go runtime, such
// as perf and the eBPF component, to the sampler.
package stacks

import "sync"

// A Sample is one call stack and its share of an event. It is valid during the
// call that it is passed to.
type Sample struct {
	Time            int64 // on CLOCK_MONOTONIC, in nanoseconds
	Weight          int64
	Process, Thread int
	InKernel        bool     // it was taken in kernel mode; the stack is still the user's
	Truncated       bool     // the outermost calls are missing
	PCs             []uint64 // the next instruction, then return addresses
	Registers       Registers
}

// Registers are what it takes to find the caller of a function that has no
// frame. All are 0 if they are unknown.
type Registers struct {
	SP, FP, LR uint64
	Top        [2]uint64 // the words at SP
}

// A Mapping is a piece of a file that a process can execute.
type Mapping struct {
	Start, End, Offset uint64
	Inode              uint64
	Path               string
}

// A Sink takes a stream's records, one at a time. Only a stream of other
// processes reports more than samples, and it keeps to the order of time.
type Sink interface {
	Sample(*Sample)
	Map(process int, m Mapping)
	Exec(process int)
	// Fork reports a new thread. It is of a new process if that is not its parent.
	Fork(parent, process int)
	Exit(process int)
}

// Missed is how the samples' weights differ from the event's count.
type Missed struct {
	Lost      int64 // its samples found no room in a buffer
	Unsampled int64

	// Uncounted is the share of the time for which a hardware event had no counter.
	Uncounted float64
	// Excess is the share of the samples' weight that is more than was counted.
	Excess float64
}

// Scale returns what to multiply weights by. It is infinite if the event never had a counter.
func (m Missed) Scale() float64 { return (1 - m.Excess) / (1 - m.Uncounted) }

// MissedBy returns what each perf source of a *sampler.Sampler has missed, by
// the event's name. While it runs, only hardware events are looked at. Package
// sampler sets it, for the tracer.
var MissedBy func(sampler any) map[string]Missed

// A Stream feeds a sink until it is closed.
type Stream interface {
	// Flush passes on all samples so far, and returns what was missed since the start.
	Flush() Missed
	// Close is a last Flush.
	Close() Missed
}

// A Component is a component of papi that can tell which call paths cause its events.
type Component interface {
	// OpenStacks starts a stream of every occurrence of an event in this process.
	// Weights are in nanoseconds.
	OpenStacks(event string, sink Sink) (Stream, error)
}

var components sync.Map

// Register adds a component under its name in papi.
func Register(name string, c Component) { components.Store(name, c) }

// Lookup returns the named component, or nil.
func Lookup(name string) Component {
	found, _ := components.Load(name)
	c, _ := found.(Component)
	return c
}
