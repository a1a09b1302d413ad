package paraver

import (
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// A kind is what a record is about.
type kind uint8

const (
	ignored kind = iota

	// These begin with a value above 0, and end with 0.
	application
	call
	function
	startup
	flush
	untraced

	alive // a sign of life, for traces that do not mark where the application begins
	instructions
	cycles

	// These describe the collective that their line enters.
	bytesReceived
	root
	communicator
)

// kindOf knows Extrae's event types.
func kindOf(eventType uint64) kind {
	switch eventType {
	case 40000001:
		return application
	case 40000002:
		return startup
	case 40000003:
		return flush
	case 40000012:
		return untraced
	case 42000050:
		return instructions
	case 42000059:
		return cycles
	case 50000001, 50000002, 50000003, 50000004, 50000005:
		return call
	case 50100002:
		return bytesReceived
	case 50100003:
		return root
	case 50100004:
		return communicator
	case 60000019:
		return function
	}
	return ignored
}

// A record is one thing that a line says of a rank.
type record struct {
	time         time.Duration
	value        uint64
	rank         int32
	communicator uint32 // 0 if none is named
	kind         kind
	flags        trace.Flags
}

// A message has two ends.
type message struct {
	send, receive transfer
	bytes         int64
}

// A transfer is one rank's part in a message, from Paraver's logical time to its physical time.
type transfer struct {
	posted, completed time.Duration
	rank              int32
}
