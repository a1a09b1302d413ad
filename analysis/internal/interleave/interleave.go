// Package interleave merges the events of locations that are stored apart.
package interleave

import (
	"io"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const batchSize = 512

// BufferSize is how many bytes each of so many locations should read at a time.
func BufferSize(locations int) int64 {
	const all, least, most = 32 << 20, 2 << 10, 64 << 10
	return int64(min(max(all/max(locations, 1), least), most))
}

// A Merger gives the events of several lines in order of time.
type Merger struct {
	heap  []head // with the earliest first
	batch []trace.Event
}

type head struct {
	time time.Duration
	*line
}

type line struct {
	events []trace.Event
	more   func() []trace.Event
}

// Add adds a line. Each call of more gives its next events, and none at its end.
func (m *Merger) Add(more func() []trace.Event) {
	events := more()
	if len(events) == 0 {
		return
	}
	m.heap = append(m.heap, head{events[0].Time, &line{events, more}})
	for h, i := m.heap, len(m.heap)-1; i > 0 && h[i].time < h[(i-1)/2].time; i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

// Next is that of a [trace.Stream].
func (m *Merger) Next() ([]trace.Event, error) {
	m.batch = m.batch[:0]
	for len(m.batch) < batchSize && len(m.heap) > 0 {
		first := m.heap[0]
		m.batch = append(m.batch, first.events[0])
		if first.events = first.events[1:]; len(first.events) == 0 {
			first.events = first.more()
		}
		if last := len(m.heap) - 1; len(first.events) > 0 {
			m.sink(head{first.events[0].Time, first.line})
		} else if first, m.heap = m.heap[last], m.heap[:last]; last > 0 {
			m.sink(first)
		}
	}
	if len(m.batch) == 0 {
		return nil, io.EOF
	}
	return m.batch, nil
}

// sink replaces the first head.
func (m *Merger) sink(moved head) {
	h, i := m.heap, 0
	for child := 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].time < h[child].time {
			child++
		}
		if moved.time <= h[child].time {
			break
		}
		h[i] = h[child]
	}
	h[i] = moved
}
