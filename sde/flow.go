package sde

import (
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Flow is a kind of message, such as a task put on a queue. Ids match within
// one name and set of labels, across goroutines and processes.
type Flow region.Region

// Flow declares a flow.
func (lib *Library) Flow(name string, options ...Option) *Flow {
	return (*Flow)(lib.region(name, region.Receive, options))
}

// Send says that the message with this id, of this many bytes, is on its way.
func (f *Flow) Send(id uint64, bytes int) {
	if rt.Enabled && region.Observed() {
		region.Send((*region.Region)(f), id, bytes)
	}
}

// An Awaiting is a wait for a message: a region that ends when one arrives.
type Awaiting struct{ span Span }

// Await begins to wait for a message.
func (f *Flow) Await() Awaiting { return Awaiting{(*Region)(f).Begin()} }

// Recv ends the wait with the message that has this id.
func (w Awaiting) Recv(id uint64) {
	if rt.Enabled && region.Observed() {
		region.Recv(w.span.span, id)
	}
}

// End ends the wait with no message, as when a queue is closed.
func (w Awaiting) End() { w.span.End() }

// A Barrier is a region that no party leaves before all have entered. Rounds
// match within one name and set of labels, across goroutines and processes.
type Barrier region.Region

// Barrier declares a barrier. It only describes one; the library does the waiting.
func (lib *Library) Barrier(name string, options ...Option) *Barrier {
	return (*Barrier)(lib.region(name, region.Barrier, options))
}

// Begin enters this round of the barrier, as one of so many parties.
func (b *Barrier) Begin(round uint64, parties int) Span {
	if rt.Enabled && region.Observed() {
		return Span{region.Begin((*region.Region)(b), round, parties)}
	}
	return Span{region.Span{Region: (*region.Region)(b)}}
}
