package otf2

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// Types of records that give a file its structure.
const (
	endOfChunk  = 0
	endOfFile   = 2
	chunkHeader = 3
	timestamp   = 5

	littleEndian = 0x42
)

// Types of events.
const (
	enterEvent           = 12
	leaveEvent           = 13
	sendEvent            = 14
	startSendEvent       = 15
	completeSendEvent    = 16
	startReceiveEvent    = 17
	receiveEvent         = 18
	completeReceiveEvent = 19
	cancelEvent          = 21
	beginCollectiveEvent = 22
	endCollectiveEvent   = 23
	metricEvent          = 31
	parameterEvent       = 34 // of an unsigned integer
	beginTeamEvent       = 55
	endTeamEvent         = 56
	enterContextEvent    = 66
	leaveContextEvent    = 67
	sampleEvent          = 68
)

// bareEvents has a bit for each type of event that is one number, with no length before it.
const bareEvents uint32 = 1<<12 | 1<<13 | 1<<16 | 1<<17 | 1<<20 | 1<<21 | 1<<24 | 1<<28 | 1<<29 | 1<<30

// Types of a location's own definitions.
const (
	mappingDef     = 5
	clockOffsetDef = 6
)

// Types of global definitions.
const (
	clockDef          = 5
	stringDef         = 10
	systemNodeDef     = 12
	locationGroupDef  = 13
	locationDef       = 14
	regionDef         = 15
	groupDef          = 18
	metricMemberDef   = 19
	metricClassDef    = 20
	metricInstanceDef = 21
	communicatorDef   = 22
	parameterDef      = 23
	sourceLocationDef = 33
	callingContextDef = 34
	interruptDef      = 36
)

// undefined is a whole field, in place of a number.
const undefined = 0xff

// fields are those of a record.
type fields []byte

// numbers appends integers, each as a count of bytes and those bytes.
func (f fields) numbers(numbers ...uint64) fields {
	for _, n := range numbers {
		size := (bits.Len64(n) + 7) / 8
		f = binary.LittleEndian.AppendUint64(append(f, byte(size)), n)[:len(f)+1+size]
	}
	return f
}

func (f fields) ints(numbers ...int) fields {
	for _, n := range numbers {
		f = f.numbers(uint64(n))
	}
	return f
}

// bytes appends fields of one byte, which most enumerations are.
func (f fields) bytes(values ...byte) fields { return append(f, values...) }

// text appends a C string.
func (f fields) text(text string) fields {
	return append(append(f, strings.ReplaceAll(text, "\x00", "\ufffd")...), 0)
}

// appendRecord appends a record of a type that states its length.
func appendRecord(out []byte, kind byte, f fields) []byte {
	if len(f) < 0xff {
		return append(append(out, kind, byte(len(f))), f...)
	}
	return append(binary.LittleEndian.AppendUint64(append(out, kind, 0xff), uint64(len(f))), f...)
}
