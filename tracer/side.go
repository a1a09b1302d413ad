package tracer

import (
	"cmp"
	"slices"
	"sync"

	"github.com/sdekit/sdekit/internal/tracefile"
)

// Limits of the side buffer, in records.
const (
	maxSideRecords = 1 << 15
	sideChunk      = 1 << 10
)

// A sideBuffer takes the records that come in no order of time: samples, timed
// readings of counters, and waits for the writer.
type sideBuffer struct {
	mu      sync.Mutex
	records []sideRecord
	raw     []uint64
	chunker chunker
}

type sideRecord struct {
	goroutine uint64
	depth     int
	head      tracefile.Head
	time      int64
	fields    [5]uint64
	count     int
}

// addForProcess records an event of no goroutine. It never waits for the writer.
func (t *Tracer) addForProcess(kind tracefile.Kind, time int64, fields ...uint64) {
	r := sideRecord{head: kind.Head(), time: time, count: len(fields)}
	copy(r.fields[:], fields)
	t.addAside(r)
}

// addWait records that a goroutine waited for the writer.
func (t *Tracer) addWait(l *lane, from, to int64) {
	enter, leave := tracefile.EnterHead(waitRegion), tracefile.LeaveHead
	depth := l.Depth
	l.Tape = nil
	t.addAside(
		sideRecord{goroutine: l.goroutine, depth: depth, head: enter, time: l.advance(enter, from)},
		sideRecord{goroutine: l.goroutine, depth: depth + 1, head: leave, time: l.advance(leave, to)})
}

func (t *Tracer) addAside(records ...sideRecord) {
	s := &t.side
	s.mu.Lock()
	fits := len(s.records) < maxSideRecords
	if fits {
		s.records = append(s.records, records...)
	}
	due := len(s.records)%(maxSideRecords/4) < len(records)
	s.mu.Unlock()
	if !fits {
		for _, r := range records {
			t.catalog.lose(r.time)
		}
	} else if due {
		s.flush(&t.queue)
	}
}

// flush reports whether the queue had room for all the records so far.
func (s *sideBuffer) flush(q *queue) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	slices.SortStableFunc(s.records, func(a, b sideRecord) int { return cmp.Compare(a.time, b.time) })
	sent := 0
	for s.chunker.send(q) && sent < len(s.records) {
		batch := s.records[sent:min(sent+sideChunk, len(s.records))]
		s.raw = s.raw[:0]
		for i, r := range batch {
			if i == 0 || r.goroutine != 0 || batch[i-1].goroutine != 0 {
				s.raw = append(s.raw, uint64(tracefile.SwitchHead(r.depth)), r.goroutine)
			}
			s.raw = append(append(s.raw, uint64(r.head), uint64(r.time)), r.fields[:r.count]...)
		}
		s.chunker.unsent = s.chunker.encoder.Append(s.chunker.unsent, s.raw)
		sent += len(batch)
	}
	s.records = slices.Delete(s.records, 0, sent)
	return len(s.chunker.unsent) == 0
}
