package tracer

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/tracefile"
)

const (
	queueSize = 8 << 20
	writeSize = 256 << 10 // wakes the writer, and is the most that it writes before making room

	// maxOverwrittenVisits bounds the open regions that a ring remembers from overwritten chunks.
	maxOverwrittenVisits = 1 << 16
)

// A queue holds chunks in a circle of bytes. It is emptied by the writer, or is
// a flight recorder's ring and overwrites its oldest chunks.
type queue struct {
	filling chan struct{} // signalled while a write is due
	stalled atomic.Bool   // a wait for room ran out, and none has been made since

	mu         sync.Mutex
	circle     []byte
	head, tail uint64 // bytes ever removed and added
	chunks     uint64 // ever added, less those overwritten
	end        int64  // the latest time in any chunk
	room       chan struct{}
	closed     bool

	overwrites  bool
	overwritten tracefile.Stacks // what the overwritten chunks left open
	begin       int64            // after the latest time in those
	scratch     []byte
}

func (q *queue) init(size int, overwrites bool) {
	q.circle, q.overwrites, q.filling = make([]byte, size), overwrites, make(chan struct{}, 1)
}

// span returns the two parts of the circle that hold size bytes from an offset.
func (q *queue) span(offset uint64, size int) (first, second []byte) {
	first = q.circle[offset%uint64(len(q.circle)):]
	first = first[:min(len(first), size)]
	return first, q.circle[:size-len(first)]
}

func (q *queue) appendSpan(out []byte, offset uint64, size int) []byte {
	first, second := q.span(offset, size)
	return append(append(out, first...), second...)
}

// push adds a chunk and reports whether there was room. A closed queue discards it.
func (q *queue) push(chunk []byte) bool {
	h, _ := tracefile.ParseHeader(chunk)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return true
	}
	for int(q.tail-q.head)+len(chunk) > len(q.circle) {
		if !q.overwrites {
			return false
		}
		q.overwriteOldest()
	}
	first, second := q.span(q.tail, len(chunk))
	copy(second, chunk[copy(first, chunk):])
	q.tail, q.chunks, q.end = q.tail+uint64(len(chunk)), q.chunks+1, max(q.end, h.End)
	if int(q.tail-q.head) >= min(writeSize, len(q.circle)/2) && !q.overwrites {
		select {
		case q.filling <- struct{}{}:
		default:
		}
	}
	return true
}

func (q *queue) headerAt(offset uint64) tracefile.Header {
	q.scratch = q.appendSpan(q.scratch[:0], offset, tracefile.HeaderSize)
	h, _ := tracefile.ParseHeader(q.scratch) // the tracer wrote it
	return h
}

func (q *queue) overwriteOldest() {
	h := q.headerAt(q.head)
	q.scratch = q.appendSpan(q.scratch[:0], q.head+tracefile.HeaderSize, int(h.SummarySize))
	_ = q.overwritten.AddSummary(&h, q.scratch)
	q.head, q.chunks, q.begin = q.head+uint64(h.Size()), q.chunks-1, max(q.begin, h.End+1)
}

// forget bounds what a ring remembers. Every record before drained has been pushed.
func (q *queue) forget(drained int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.overwritten.All()) == 0 {
		return
	}
	for offset := q.head; offset < q.tail; {
		h := q.headerAt(offset)
		drained, offset = min(drained, h.Start), offset+uint64(h.Size())
	}
	q.overwritten.Prune(drained, maxOverwrittenVisits)
}

// copyRing returns a ring's chunks, their number, and the time from which they are whole.
func (q *queue) copyRing() (chunks []byte, count uint64, begin int64) {
	chunks = slices.Grow(chunks, len(q.circle))
	q.mu.Lock()
	defer q.mu.Unlock()
	chunks, count = q.overwritten.AppendChunks(chunks, q.begin-1)
	return q.appendSpan(chunks, q.head, int(q.tail-q.head)), count + q.chunks, q.begin
}

func (q *queue) latest() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.end
}

// backlog returns how many bytes wait, and how many chunks have been added.
func (q *queue) backlog() (size int, chunks uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return int(q.tail - q.head), q.chunks
}

// oldest returns up to size waiting bytes, which stay as they are until remove. Only the writer calls it.
func (q *queue) oldest(size int) []byte {
	first, _ := q.span(q.head, min(size, writeSize))
	return first
}

func (q *queue) remove(size int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.head += uint64(size)
	q.announceRoom()
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.announceRoom()
}

// release frees the circle of a closed queue, since goroutines' state may point to
// a stopped tracer for long. A ring is kept for WriteTo.
func (q *queue) release() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.overwrites {
		q.circle = nil
	}
}

func (q *queue) announceRoom() {
	q.stalled.Store(false)
	if q.room != nil {
		close(q.room)
		q.room = nil
	}
}

// nextRoom returns a channel that is closed when room is next made.
func (q *queue) nextRoom() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.room == nil {
		q.room = make(chan struct{})
	}
	return q.room
}

// stall has events dropped without a wait until that room is made.
func (q *queue) stall(room <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stalled.Store(q.room == room)
}
