package sde

import (
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Parent is a goroutine's open regions and running Goroutine-scope event
// sets, for other goroutines to attach to.
type Parent struct {
	place   region.Place
	tallies []*registry.Tally
}

// Capture returns what the calling goroutine is being measured as. Goroutines
// inherit nothing unless they attach:
//
//	parent := sde.Capture()
//	go func() {
//		defer parent.Attach().End()
//		// ...
//	}()
func Capture() Parent {
	if !rt.Enabled {
		return Parent{}
	}
	return Parent{region.Capture(), registry.CaptureTallies()}
}

// An Attachment is a stretch of one goroutine's work for a [Parent].
type Attachment struct {
	span Span
	link *registry.Link
}

// Attach counts what the calling goroutine does as the parent's, until End.
func (p Parent) Attach() Attachment {
	if !rt.Enabled {
		return Attachment{}
	}
	return Attachment{Span{p.place.Attach()}, registry.Attach(p.tallies)}
}

// End detaches the goroutine.
func (a Attachment) End() {
	if rt.Enabled {
		a.span.End()
		a.link.Cut()
	}
}
