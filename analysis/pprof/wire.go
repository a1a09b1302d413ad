package pprof

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of a profile, as profile.proto numbers them.
const (
	fieldSampleType = 1 + iota
	fieldSample
	fieldMapping
	fieldLocation
	fieldFunction
	fieldString
	fieldDropFrames
	fieldKeepFrames
	fieldTime
	fieldDuration
	fieldPeriodType
	fieldPeriod
	fieldComment
	fieldDefaultType
	fieldDocURL
)

// The fields of its parts.
const (
	typeName, typeUnit                                              = 1, 2
	sampleLocations, sampleValues, sampleLabel                      = 1, 2, 3
	labelKey, labelText, labelNumber                                = 1, 2, 3
	anyID                                                           = 1
	mappingFile, mappingHasFunctions                                = 5, 7
	locationMapping, locationAddress, locationLine                  = 2, 3, 4
	lineFunction, lineNumber                                        = 1, 2
	functionName, functionSystemName, functionFile, functionStartAt = 2, 3, 4, 5
)

var errCutShort = errors.New("it ends in the middle of a record")

// A message steps through the fields of a protocol buffer. Generated code would
// allocate for each sample, and take longer than all the rest of an analysis.
type message struct {
	rest []byte
	err  error

	field protowire.Number
	kind  protowire.Type
	value uint64 // of a number
	bytes []byte // of anything else
}

func (m *message) next() bool {
	if len(m.rest) == 0 {
		return false
	}
	var tag, n int
	if m.field, m.kind, tag = protowire.ConsumeTag(m.rest); tag < 0 {
		return m.fail(tag)
	}
	m.value, m.bytes = 0, nil
	switch body := m.rest[tag:]; m.kind {
	case protowire.VarintType:
		m.value, n = protowire.ConsumeVarint(body)
	case protowire.BytesType:
		m.bytes, n = protowire.ConsumeBytes(body)
	default:
		n = protowire.ConsumeFieldValue(m.field, m.kind, body)
	}
	if n < 0 {
		return m.fail(n)
	}
	m.rest = m.rest[tag+n:]
	return true
}

func (m *message) fail(code int) bool {
	m.rest, m.err = nil, describe(protowire.ParseError(code))
	return false
}

// appendNumbers appends the values of a repeated field, packed or not.
func (m *message) appendNumbers(to []uint64) []uint64 {
	if m.kind == protowire.VarintType {
		return append(to, m.value)
	}
	for b := m.bytes; len(b) > 0; {
		if len(to) > MaxDepth {
			m.rest, m.err = nil, errTooDeep
			break
		}
		x, n := uint64(b[0]), 1
		if x >= 0x80 {
			if len(b) > 1 && b[1] < 0x80 {
				x, n = x&0x7f|uint64(b[1])<<7, 2
			} else if x, n = protowire.ConsumeVarint(b); n < 0 {
				m.fail(n)
				break
			}
		}
		to, b = append(to, x), b[n:]
	}
	return to
}

// A record is the numbers of a small message, by field.
type record [8]uint64

func parseRecord(b []byte) (r record, err error) {
	m := message{rest: b}
	for m.next() {
		if int(m.field) < len(r) {
			r[m.field] = m.value
		}
	}
	return r, m.err
}

var errTooDeep = fmt.Errorf("a stack is more than %d calls deep", MaxDepth)

func (r record) encode() (b []byte) {
	for field, x := range r {
		if x != 0 {
			b = appendNumber(b, protowire.Number(field), x)
		}
	}
	return b
}

func appendNumber(b []byte, field protowire.Number, x uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), x)
}

func appendBytes(b []byte, field protowire.Number, body []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), body)
}
