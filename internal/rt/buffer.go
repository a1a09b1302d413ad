package rt

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Buffers batches floats per P on their way to a [Sink].
type Buffers struct {
	door
	table   atomic.Pointer[[]atomic.Pointer[buffer]]
	growing sync.Mutex
}

// A Sink takes batches of values. It may be called with the goroutine pinned,
// so it must not block.
type Sink interface {
	// Take consumes values. It gets back the hint that it last returned for the same buffer.
	Take(values []float64, hint uint8) uint8
	// TakeOne consumes a value that bypassed the buffers.
	TakeOne(x float64)
}

// A buffer is followed in memory by its values. Its P appends without a lock;
// the claim is needed to hand values to the sink.
type buffer struct {
	length   atomic.Uint32
	capacity uint32
	claimed  atomic.Bool
	taken    uint16 // values before it have gone to the sink
	hint     uint8
}

const headerWords = uint32(unsafe.Sizeof(buffer{}) / 8)

func newBuffer(width int) *buffer {
	size := uint32(128)
	if width > 32 {
		size = 64 // shorter batches, to bound the memory of a machine with many Ps
	}
	buf := (*buffer)(unsafe.Pointer(&make([]uint64, size)[0]))
	buf.capacity = size - headerWords
	return buf
}

func (buf *buffer) values() []float64 {
	return unsafe.Slice((*float64)(unsafe.Add(unsafe.Pointer(buf), headerWords*8)), buf.capacity)
}

func (buf *buffer) tryAppend(x float64) bool {
	if wordsAlias {
		if !buf.claimed.CompareAndSwap(false, true) {
			return false
		}
		defer buf.claimed.Store(false)
	}
	n := buf.length.Load()
	if n == buf.capacity {
		return false
	}
	buf.values()[n] = x
	buf.length.Store(n + 1)
	return true
}

// handOver gives the sink what it has not had. The caller holds the claim.
func (buf *buffer) handOver(sink Sink) {
	if n := buf.length.Load(); n > uint32(buf.taken) {
		buf.hint = sink.Take(buf.values()[buf.taken:n], buf.hint)
		buf.taken = uint16(n)
	}
}

// Append takes x whatever the gate says. It never waits for Drain.
func (b *Buffers) Append(x float64, sink Sink) {
	switch buf := b.pinBuffer(); {
	case buf.tryAppend(x):
	case buf.claimed.CompareAndSwap(false, true):
		buf.handOver(sink)
		buf.values()[0], buf.taken = x, 0
		buf.length.Store(1)
		buf.claimed.Store(false)
	default:
		sink.TakeOne(x)
	}
	unpin()
}

// Bypass gives x straight to the sink, pinned as the sink expects.
func Bypass(x float64, sink Sink) {
	pin()
	sink.TakeOne(x)
	unpin()
}

// Drain returns once the sink has every value that was appended before the call.
func (b *Buffers) Drain(sink Sink) {
	table := b.buffers()
	for p := range table {
		if buf := table[p].Load(); buf != nil {
			for !buf.claimed.CompareAndSwap(false, true) {
				runtime.Gosched()
			}
			buf.handOver(sink)
			buf.claimed.Store(false)
		}
	}
}

func (b *Buffers) buffers() []atomic.Pointer[buffer] {
	if table := b.table.Load(); table != nil {
		return *table
	}
	return nil
}

// pinBuffer pins the goroutine and returns its P's buffer.
func (b *Buffers) pinBuffer() *buffer {
	for {
		p := pin()
		if table := b.buffers(); table != nil {
			if index, ok := place(p, len(table)); ok {
				if buf := table[index].Load(); buf != nil {
					return buf
				}
			}
		}
		unpin()
		b.provide(p)
	}
}

func (b *Buffers) provide(p int) {
	b.growing.Lock()
	defer b.growing.Unlock()
	table := b.buffers()
	if width := widthFor(p); width > len(table) {
		wider := make([]atomic.Pointer[buffer], width)
		for i := range table {
			wider[i].Store(table[i].Load())
		}
		table = wider
		b.table.Store(&wider)
		b.widen(unsafe.Pointer(&wider[0]), width)
	}
	if index, _ := place(p, len(table)); table[index].Load() == nil {
		table[index].Store(newBuffer(len(table)))
	}
}
