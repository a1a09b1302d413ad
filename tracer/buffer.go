package tracer

import (
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// A buffer holds one P's raw records, in order of time. Only the goroutine
// pinned to that P appends, and anyone may flush.
type buffer struct {
	rt.Tape // its Written is a position: a count of words, and above that of restarts

	appending sync.Mutex // stands in for pinning, where there is none
	flushing  sync.Mutex
	flushed   atomic.Uint64 // a position
	chunker   chunker
}

// A chunker encodes raw records for the queue.
type chunker struct {
	encoder tracefile.Encoder
	unsent  []byte // a chunk that found the queue full
}

// send queues the chunk that is waiting, if any, and reports whether none is now.
func (c *chunker) send(q *queue) bool {
	if len(c.unsent) > 0 && q.push(c.unsent) {
		c.unsent = c.unsent[:0]
	}
	return len(c.unsent) == 0
}

// flush reports whether the queue had room for all the records so far.
func (b *buffer) flush(q *queue) bool {
	b.flushing.Lock()
	defer b.flushing.Unlock()
	return b.encode(q) && b.chunker.send(q)
}

// vacate is flush for a producer, to whom it is enough that the buffer is empty.
func (b *buffer) vacate(q *queue) bool {
	b.flushing.Lock()
	defer b.flushing.Unlock()
	vacated := b.encode(q)
	b.chunker.send(q)
	return vacated
}

func (b *buffer) encode(q *queue) bool {
	if !b.chunker.send(q) {
		return false
	}
	from, to := b.flushed.Load(), b.Written.Load()
	if from>>32 != to>>32 {
		from = 0
	}
	if raw := b.Words[uint32(from):uint32(to)]; len(raw) > 0 {
		b.chunker.unsent = b.chunker.encoder.Append(b.chunker.unsent, raw)
		b.flushed.Store(to)
	}
	return true
}

// tryAppend appends a record of the goroutine that is pinned to b, if there is room.
func (b *buffer) tryAppend(l *lane, head tracefile.Head, time int64, fields []uint64) bool {
	if rt.SharedPs {
		b.appending.Lock()
		defer b.appending.Unlock()
	}
	position := b.Written.Load()
	if int(uint32(position))+4+len(fields) > rt.TapeWords {
		if b.flushed.Load() != position {
			return false
		}
		position = (position>>32 + 1) << 32
	}
	words := b.Words[uint32(position):uint32(position)]
	if l.Tape != &b.Tape || b.Goroutine != l.goroutine {
		words = append(words, uint64(tracefile.SwitchHead(l.Depth)), l.goroutine)
		l.Tape, b.Goroutine, b.Track = &b.Tape, l.goroutine, &l.Track
	}
	b.Time = l.advance(head, max(time, b.Time))
	words = append(append(words, uint64(head), uint64(b.Time)), fields...)
	rt.Publish(&b.Written, position+uint64(len(words)))
	return true
}
