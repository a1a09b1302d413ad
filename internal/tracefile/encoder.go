package tracefile

import (
	"encoding/binary"
	"slices"
)

// An Encoder turns raw records into chunks. A raw record is a head, a time and
// the head's fields, a word each; a switch has its goroutine in place of a time.
// Times must not fall.
type Encoder struct {
	// Between chunks, the encoder remembers whose records come next.
	goroutine uint64
	depth     int

	body    []byte
	entered []int32 // where the regions that the current stint has open were entered
	changed Stacks  // by this chunk
	summary []byte
}

// A stint is the records of one goroutine up to the next switch.
type stint struct {
	at, size  int   // in the raw words, and in the body
	time      int64 // of the latest record
	records   uint32
	open      int  // the length of Encoder.entered
	unwinding bool // it left a region that it did not enter, or has a gap
}

// Append appends to out one chunk that holds the raw records. There must be one with a time.
func (e *Encoder) Append(out []byte, raw []uint64) []byte {
	e.body = slices.Grow(e.body[:0], (len(raw)+2)*binary.MaxVarintLen64)
	e.body = e.body[:cap(e.body)]
	e.entered = slices.Grow(e.entered[:0], len(raw)/2)[:len(raw)/2]
	e.changed.reset()

	first := 0
	for raw[first]&formMask == formSwitch {
		e.depth, e.goroutine = int(raw[first]>>formBits), raw[first+1]
		first += 2
	}
	s := stint{at: first, time: int64(raw[first+1])}
	for previous := uint64(0); ; s.at += 2 {
		s.size = put(e.body, s.size, uint64(SwitchHead(e.depth)))
		s.size = put(e.body, s.size, Signed(int64(e.goroutine-previous)))
		e.encodeStint(&s, raw)
		if s.at == len(raw) {
			break
		}
		previous, e.depth, e.goroutine = e.goroutine, int(raw[s.at]>>formBits), raw[s.at+1]
	}
	h := Header{Kind: EventsChunk, Flags: Essential, Records: s.records, Start: int64(raw[first+1]), End: s.time}
	e.summary = appendSummary(e.summary[:0], e.changed.all, h.End)
	return AppendChunk(out, h, e.summary, e.body[:s.size])
}

func put(body []byte, size int, n uint64) int {
	for ; n >= 0x80; n >>= 7 {
		body[size] = byte(n) | 0x80
		size++
	}
	body[size] = byte(n)
	return size + 1
}

func (e *Encoder) encodeStint(s *stint, raw []uint64) {
	s.open, s.unwinding = 0, false
	for e.encodePairs(s, raw); s.at < len(raw) && raw[s.at]&formMask != formSwitch; e.encodePairs(s, raw) {
		e.encodeAny(s, raw)
	}
	e.depth += s.open
	if s.open == 0 && !s.unwinding {
		return
	}
	stack := e.changed.of(e.goroutine)
	stack.settle(s.time, e.depth)
	base := e.depth - s.open
	stack.Open = slices.DeleteFunc(stack.Open, func(v Visit) bool { return v.Level >= base })
	for i, at := range e.entered[:s.open] {
		v := Visit{Level: base + i, Time: int64(raw[at+1]), Region: Head(raw[at]).Region()}
		if raw[at]&formMask == formOther {
			v.Region, v.Round, v.Parties = raw[at+2], raw[at+3], raw[at+4]
		}
		stack.Open = append(stack.Open, v)
	}
}

// encodePairs is the fast case of encodeAny: an enter and its leave, close together.
func (e *Encoder) encodePairs(s *stint, raw []uint64) {
	at, size, time, body := s.at, s.size, uint64(s.time), e.body
	for ; at+4 <= len(raw); at += 4 {
		pair := (*[4]uint64)(raw[at:])
		before, inside := pair[1]-time, (pair[3]-pair[1])<<formBits
		if pair[0]&^0x7c != formEnter || pair[2] != formLeave || before >= 1<<7 || inside >= 1<<14 {
			break
		}
		long := (inside + 1<<14 - 1<<7) >> 14
		le.PutUint32(body[size:], uint32(pair[0]|before<<8|inside&0x7f<<16|long<<23|inside>>7<<24))
		size, time = size+3+int(long), pair[3]
	}
	s.records += uint32(at-s.at) / 2
	s.at, s.size, s.time = at, size, int64(time)
}

func (e *Encoder) encodeAny(s *stint, raw []uint64) {
	head, time := Head(raw[s.at]), int64(raw[s.at+1])
	elapsed, next := uint64(time-s.time), s.at+2
	if head == LeaveHead {
		s.size = put(e.body, s.size, elapsed<<formBits)
	} else {
		s.size = put(e.body, put(e.body, s.size, uint64(head)), elapsed)
	}
	if head&formMask == formOther {
		for range head.fields() {
			s.size = put(e.body, s.size, raw[next])
			next++
		}
		s.unwinding = s.unwinding || head.kind() == Gap
	}
	switch nesting := head.Nesting(); {
	case nesting > 0:
		e.entered[s.open] = int32(s.at)
		s.open++
	case nesting < 0 && s.open > 0:
		s.open--
	case nesting < 0:
		e.depth--
		s.unwinding = true
	}
	s.at, s.time = next, time
	s.records++
}
