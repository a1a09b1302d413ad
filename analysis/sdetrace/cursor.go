package sdetrace

import (
	"time"

	"github.com/sdekit/sdekit/internal/tracefile"
)

// A cursor is at one record of a chunk.
type cursor struct {
	time     time.Duration // of that record
	location *location     // of an earlier one, and most likely of this
	segment  segment
	tracefile.Decoder
	chunk *chunk
	data  []byte
}

// open reports whether the chunk has a first record, and goes to it.
func (c *cursor) open(chunk *chunk) (bool, error) {
	if sound, err := chunk.load(&c.data, true); !sound {
		return false, err
	}
	c.chunk, c.location, c.segment = chunk, nil, segment{}
	c.Reset(&chunk.Header, c.data[chunk.SummarySize:])
	return c.advance(), nil
}

// advance reports whether the chunk has another record, and goes to it.
func (c *cursor) advance() bool {
	if !c.Next() {
		c.chunk.sound(c.Err())
		return false
	}
	if c.Time >= c.segment.until {
		f := c.chunk.file
		if c.Time > f.end {
			return false
		}
		c.segment = f.clock.segment(c.Time)
		c.segment.until = min(c.segment.until, f.end+1)
	}
	c.time = c.segment.at(c.Time)
	return true
}

// before tells apart by their ticks two records of a goroutine that share a nanosecond.
func (c *cursor) before(other *cursor) bool {
	return c.time < other.time || c.time == other.time && c.Time < other.Time
}

// cursors is a heap, with the earliest first.
type cursors []*cursor

func (h *cursors) push(c *cursor) {
	*h = append(*h, c)
	for heap, i := *h, len(*h)-1; i > 0 && heap[i].before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (h *cursors) dropFirst() {
	last := len(*h) - 1
	(*h)[0] = (*h)[last]
	*h = (*h)[:last]
	h.sinkFirst()
}

func (h cursors) sinkFirst() {
	for i, child := 0, 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}
