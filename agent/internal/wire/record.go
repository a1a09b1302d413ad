package wire

import "time"

// Record is the request for a [Recording]. The agent sends the trace as raw bytes,
// and each [Progress] as a message. Any message from the client ends it.
const Record = "record"

// A Recording says what to record.
type Recording struct {
	Events   Text // for sampler.ParseSources
	Trace    bool
	Await    bool          // SDEs may be declared later
	Duration time.Duration // or 0, for as long as the client stays
}

// A Progress is one of the agent's messages in a recording.
type Progress struct {
	Started bool `json:",omitempty"`
	Samples bool `json:",omitempty"` // with Started: there will be a profile

	// The whole profile comes from time to time, in case the program dies, in pieces.
	Piece []byte `json:",omitempty"`
	Whole bool   `json:",omitempty"` // the pieces so far make one
	Notes []Text `json:",omitempty"` // with Whole, they replace the earlier ones
}
