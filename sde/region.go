package sde

import (
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Region is a stretch of code that applications can measure:
//
//	defer solve.Begin().End()
//
// Regions nest within a goroutine. While nobody listens they do nothing.
type Region region.Region

// A Span is one visit to a region.
type Span struct{ span region.Span }

// Region declares a region. It takes the option [Wait].
func (lib *Library) Region(name string, options ...Option) *Region {
	return (*Region)(lib.region(name, region.Work, options))
}

func (lib *Library) region(name string, kind region.Kind, options []Option) *region.Region {
	if lib.absent() {
		return nil
	}
	s := collectOptions("region", helpOption|waitOption, options)
	if !lib.events.Check(name, s.Err) {
		return nil
	}
	if kind == region.Work && s.given&waitOption != 0 {
		kind = region.Wait
	}
	return region.New(lib.events.Name(), name, lib.events.Labels(), kind)
}

// Begin enters the region.
func (r *Region) Begin() Span {
	// Calling Observed would take this over the compiler's budget for inlining.
	if rt.Enabled && atomic.LoadUint32(&region.Observers) != 0 {
		return r.begin()
	}
	return Span{region.Span{Region: (*region.Region)(r)}}
}

//go:noinline
func (r *Region) begin() Span { return Span{region.Enter((*region.Region)(r))} }

// End leaves the region, on the goroutine that entered it. It also ends regions
// inside it whose End was skipped. Those, a second End and an End on another
// goroutine are counted as misuse.
func (s Span) End() {
	if rt.Enabled && region.Observed() {
		region.End(s.span)
	}
}

// NameGoroutine gives the calling goroutine a name for traces, such as "worker 3".
// It lasts until the goroutine exits, and so reaches tracers that start later.
func NameGoroutine(name string) {
	if rt.Enabled {
		region.NameGoroutine(name)
	}
}
