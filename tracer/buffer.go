package tracer

import (
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// bufferWords makes a buffer 64 KiB, which is 4096 plain events.
const bufferWords = 8192

// A buffer holds one P's raw records, in order of time. Only the goroutine
// pinned to that P appends, and anyone may flush.
type buffer struct {
	// A position is a count of words in its low half, and of restarts in its high half.
	written   atomic.Uint64
	goroutine uint64 // whose records are being appended
	lane      *lane  // that goroutine's
	time      int64  // of the latest record
	words     [bufferWords]uint64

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
	from, to := b.flushed.Load(), b.written.Load()
	if from>>32 != to>>32 {
		from = 0
	}
	if raw := b.words[uint32(from):uint32(to)]; len(raw) > 0 {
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
	position := b.written.Load()
	if int(uint32(position))+4+len(fields) > bufferWords {
		if b.flushed.Load() != position {
			return false
		}
		position = (position>>32 + 1) << 32
	}
	words := b.words[uint32(position):uint32(position)]
	if l.buffer != b || b.goroutine != l.goroutine {
		words = append(words, uint64(tracefile.SwitchHead(l.depth)), l.goroutine)
		l.buffer, b.goroutine, b.lane = b, l.goroutine, l
	}
	b.time = l.advance(head, max(time, b.time))
	words = append(append(words, uint64(head), uint64(b.time)), fields...)
	rt.Publish(&b.written, position+uint64(len(words)))
	return true
}
