// Package tracetest makes streams for the tests of writers and analyses.
package tracetest

import (
	"io"
	"math"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// A Stream gives events from memory.
type Stream struct {
	Defined trace.Definitions
	Events  []trace.Event
	Missing trace.Status
}

// Definitions implements [trace.Stream].
func (s *Stream) Definitions() *trace.Definitions { return &s.Defined }

// Status implements [trace.Stream].
func (s *Stream) Status() trace.Status { return s.Missing }

// Next implements [trace.Stream].
func (s *Stream) Next() (events []trace.Event, err error) {
	if events, s.Events = s.Events, nil; len(events) == 0 {
		return nil, io.EOF
	}
	return events, nil
}

// AwkwardName is the name of a region in [EveryKind].
const AwkwardName = "</script>\"\\\n\x00\xff"

// EveryKind returns two processes with events of every kind. The receive is
// before its send, as with skewed clocks, and a second send is never received.
func EveryKind() *Stream {
	const work, flow = 0, 1
	return &Stream{
		Defined: trace.Definitions{
			Origin: time.Unix(1e9, 0), End: 9000,
			Processes: []trace.Process{{Host: "a", Program: "p", Rank: 0}, {Host: "b", Program: "p", Rank: 1}},
			Locations: []trace.Location{{Name: "worker 3", ID: 7}, {Process: 1, ID: 7}, {Process: 1, Kind: trace.WholeProcess}},
			Regions: []trace.Region{
				{Library: "lib", Name: AwkwardName},
				{Library: "lib", Name: "task", Role: trace.Flow, Labels: []trace.Label{{Name: "k", Value: "v"}}},
			},
			Metrics: []trace.Metric{{Name: "level", Unit: "By"}},
			Frames:  []trace.Frame{{}, {Function: "main", File: "m.go", Line: 1}, {Caller: 1, Function: "leaf", File: "m.go", Line: 9}},
		},
		Events: []trace.Event{
			{Time: 1001, Kind: trace.Enter, Ref: work},
			{Time: 1500, Kind: trace.Enter, Ref: flow, Location: 1},
			{Time: 2000, Kind: trace.Receive, Ref: flow, Location: 1, ID: math.MaxUint64},
			{Time: 2000, Kind: trace.Leave, Ref: flow, Location: 1},
			{Time: 3000, Kind: trace.Send, Ref: flow, ID: math.MaxUint64, Size: 64},
			{Time: 4000, Kind: trace.Send, Ref: flow, ID: math.MaxUint64, Size: 32},
			{Time: 5000, Kind: trace.Value, Location: 2, ID: math.Float64bits(0.25)},
			{Time: 5500, Kind: trace.Value, Location: 2, ID: math.Float64bits(math.NaN())},
			{Time: 6000, Kind: trace.Value, Location: 2, Size: -3, Flags: trace.Whole | trace.Inexact},
			{Time: 7000, Kind: trace.Sample, Size: 2, ID: math.Float64bits(0.5)},
			{Time: 8000, Kind: trace.Gap, Size: 12, ID: 500},
			{Time: 9000, Kind: trace.Leave, Ref: work, Flags: trace.Inferred},
		},
		Missing: trace.Status{Lost: 12, Notes: []string{"some were dropped"}},
	}
}
