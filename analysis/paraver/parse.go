package paraver

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// padding follows a chunk's text, so that whole words can be loaded anywhere in it.
const padding = 32

// A parser turns lines into records. It works on one chunk at a time.
type parser struct {
	ranks    uint64
	unit     time.Duration
	maxTicks uint64
	counters bool
	started  []bool // the ranks of which it has given a sign of life
	*chunk
}

func (p *parser) parse(c *chunk) {
	p.chunk = c
	c.parsed = parsed{records: c.records[:0], messages: c.messages[:0]}
	text := c.buffer
	for at := 0; at < c.size; c.lines++ {
		records, end, ok := len(c.records), at, true
		switch text[at] {
		case '1':
			end, ok = p.state(text, at)
		case '2':
			end, ok = p.event(text, at)
		case '3':
			end, ok = p.message(text, at)
		case '#', 'c', 'i', '4': // comments, communicators and the obsolete records of collectives
			end += bytes.IndexByte(text[at:], '\n')
		}
		if !ok || text[end] != '\n' { // what is left of the line must be blank
			rest, _, _ := bytes.Cut(text[at:], []byte("\n"))
			if !ok || len(bytes.TrimSpace(rest[end-at:])) > 0 {
				if c.records, c.damaged = c.records[:records], c.damaged+1; c.damaged == 1 {
					c.firstDamaged = c.lines
				}
			}
			end = at + len(rest)
		}
		at = end + 1
	}
}

// subject reads the fields cpu:application:task:thread:time after the colon at text[at].
// The rank is negative for threads other than a task's first.
func (p *parser) subject(text []byte, at int) (rank int32, t time.Duration, end int, ok bool) {
	var f [5]uint64
	end, ok = fields(text, at, f[:])
	if !ok || f[1] != 1 || f[2]-1 >= p.ranks || f[4] > p.maxTicks {
		return 0, 0, end, false
	}
	if rank = int32(f[2] - 1); f[3] != 1 {
		rank = -1
		p.otherThreads++
	}
	return rank, time.Duration(f[4]) * p.unit, end, true
}

func (p *parser) state(text []byte, at int) (end int, ok bool) {
	const running = 1
	var f [2]uint64 // until, state
	rank, t, end, ok := p.subject(text, at+1)
	if ok {
		end, ok = fields(text, end, f[:])
	}
	if !ok || f[0] > p.maxTicks {
		return end, false
	}
	p.counts.States++
	p.reach = max(p.reach, time.Duration(f[0])*p.unit)
	if rank >= 0 && !p.started[rank] && f[1] == running {
		p.started[rank] = true
		p.records = append(p.records, record{time: t, rank: rank, kind: alive})
	}
	return end, true
}

func (p *parser) event(text []byte, at int) (end int, ok bool) {
	rank, t, at, ok := p.subject(text, at+1)
	if !ok || text[at] != ':' {
		return at, false
	}
	first, collective := len(p.records), record{}
	for text[at] == ':' {
		// Most pairs are hardware counters (42...) and callers (7..., 8...), which need not be converted.
		pair := (*[24]byte)(text[at+1:])
		if word := binary.LittleEndian.Uint64(pair[:]); pair[8] == ':' && nonDigits(word) == 0 && (pair[0] >= '7' || pair[1] == '2' && !p.counters) {
			if n := bits.TrailingZeros64(nonDigits(binary.LittleEndian.Uint64(pair[9:]))) / 8; n > 0 && n < 8 {
				at += 10 + n
				continue
			}
		}
		eventType, colon := number(text, at+1)
		if colon == at+1 || text[colon] != ':' {
			return colon, false
		}
		kind := kindOf(eventType)
		if kind == ignored && text[colon+1] == '-' {
			colon++
		}
		var value uint64
		if value, at = number(text, colon+1); at == colon+1 {
			return at, false
		}
		switch {
		case kind == ignored, rank < 0:
		case kind == communicator:
			collective.communicator = uint32(min(value, math.MaxUint32))
		case kind == root && value != 0:
			collective.flags |= trace.Root
		case kind == bytesReceived && value == 0:
			collective.flags |= trace.Empty
		case kind < alive, kind <= cycles && p.counters:
			p.records = append(p.records, record{time: t, value: value, rank: rank, kind: kind})
		}
	}
	for i := first; i < len(p.records); i++ {
		p.records[i].communicator, p.records[i].flags = collective.communicator, collective.flags
	}
	p.counts.Events++
	p.reach = max(p.reach, t)
	return at, true
}

func (p *parser) message(text []byte, at int) (end int, ok bool) {
	var (
		m message
		f [2]uint64
	)
	end = at + 1
	for _, side := range []*transfer{&m.send, &m.receive} {
		if side.rank, side.posted, end, ok = p.subject(text, end); ok {
			end, ok = fields(text, end, f[:1])
		}
		if !ok || f[0] > p.maxTicks {
			return end, false
		}
		side.completed = time.Duration(f[0]) * p.unit
	}
	if end, ok = fields(text, end, f[:1]); !ok || text[end] != ':' { // the tag follows
		return end, false
	}
	m.bytes = int64(min(f[0], math.MaxInt64))
	if p.counts.Messages++; m.send.rank >= 0 && m.receive.rank >= 0 {
		p.messages = append(p.messages, m)
	}
	return end + bytes.IndexByte(text[end:], '\n'), true
}

// fields reads numbers that each follow a colon, from text[at].
func fields(text []byte, at int, into []uint64) (end int, ok bool) {
	for i := range into {
		if text[at] != ':' {
			return at, false
		}
		if into[i], end = number(text, at+1); end == at+1 {
			return end, false
		}
		at = end
	}
	return at, true
}

// number reads the digits from text[at], eight at a time. What does not fit is the largest number.
func number(text []byte, at int) (value uint64, end int) {
	for end = at; ; {
		word := binary.LittleEndian.Uint64(text[end:])
		n := bits.TrailingZeros64(nonDigits(word)) / 8
		word = word << (64 - 8*n) & 0x0f0f0f0f0f0f0f0f
		word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
		word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
		value = value*powersOfTen[n] + word*(10000<<32+1)>>32
		if end += n; n < 8 {
			break
		}
	}
	if end-at > 19 {
		value = math.MaxUint64
	}
	return value, end
}

var powersOfTen = [9]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// nonDigits has its lowest set bit in the first byte of word that is not a digit.
func nonDigits(word uint64) uint64 {
	word ^= 0x3030303030303030
	return (word + 0x7676767676767676 | word) & 0x8080808080808080
}
