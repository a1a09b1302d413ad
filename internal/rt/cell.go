package rt

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	pageShift    = 12
	wordsPerPage = 1 << pageShift / 8
	infinityBits = 0x7FF0000000000000 // bits at or above it are negative, infinite or NaN
)

// A Cell is a sum of integers or of floats, kept in one word per P. It takes no
// storage until its first update.
type Cell struct {
	door
	newest atomic.Pointer[column]
}

// A column is one word in each page of a block. A P has a page to itself, which
// holds a word of many cells, so nothing needs padding.
type column struct {
	words
	narrower *column // outgrown when GOMAXPROCS rose, and still part of the sum
}

type words struct {
	first *atomic.Uint64
	width int
}

func (w words) at(p int) *atomic.Uint64 {
	return (*atomic.Uint64)(unsafe.Add(unsafe.Pointer(w.first), p<<pageShift))
}

// Add adds n whatever the gate says.
func (c *Cell) Add(n int64) { c.Advance(uint64(n)) }

// Advance adds n, and returns the current P's share of the sum before that.
func (c *Cell) Advance(n uint64) (before uint64) {
	word := c.pinWord()
	if wordsAlias {
		before = word.Add(n) - n
	} else {
		before = word.Load()
		*(*uint64)(unsafe.Pointer(word)) = before + n
	}
	unpin()
	runtime.KeepAlive(c)
	return before
}

// AddFloat adds x whatever the gate says.
func (c *Cell) AddFloat(x float64) {
	word := c.pinWord()
	if wordsAlias {
		AtomicAddFloat(word, x)
	} else {
		*(*float64)(unsafe.Pointer(word)) += x
	}
	unpin()
	runtime.KeepAlive(c)
}

// Standalone readies a cell that nobody will listen to for [Add] and [AddFloat].
func (c *Cell) Standalone() { c.Hook = (*standalone)(c) }

type standalone Cell

func (s *standalone) SlowInt(n int64) {
	(*Cell)(s).Add(n)
	s.Reopen()
}

func (s *standalone) SlowFloat(x float64) {
	(*Cell)(s).AddFloat(x)
	s.Reopen()
}

// AtomicAddFloat adds x to the float whose bits are in word, and returns what it was.
func AtomicAddFloat(word *atomic.Uint64, x float64) float64 {
	for {
		old := word.Load()
		if word.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+x)) {
			return math.Float64frombits(old)
		}
	}
}

// Sum returns the total of a cell of integers.
func (c *Cell) Sum() (total int64) {
	c.each(func(word uint64) { total += int64(word) })
	return total
}

// SumFloat returns the total of a cell of floats.
func (c *Cell) SumFloat() (total float64) {
	c.each(func(word uint64) { total += math.Float64frombits(word) })
	return total
}

func (c *Cell) each(visit func(word uint64)) {
	for col := c.newest.Load(); col != nil; col = col.narrower {
		for p := range col.width {
			visit(col.at(p).Load())
		}
	}
	runtime.KeepAlive(c)
}

// pinWord pins the goroutine and returns its P's word.
func (c *Cell) pinWord() *atomic.Uint64 {
	for {
		p := pin()
		if col := c.newest.Load(); col != nil {
			if index, ok := place(p, col.width); ok {
				return col.at(index)
			}
		}
		unpin()
		c.grow(widthFor(p))
	}
}

// spare holds unused columns by width.
var spare struct {
	sync.Mutex
	byWidth map[int][]*atomic.Uint64
}

func (c *Cell) grow(width int) {
	spare.Lock()
	defer spare.Unlock()
	if width <= int(c.width.Load()) {
		return
	}
	col := &column{words: takeWords(width), narrower: c.newest.Load()}
	// Only once the cell is unreachable can no late update land in the words.
	runtime.AddCleanup(col, returnWords, col.words)
	c.newest.Store(col)
	c.widen(unsafe.Pointer(col.first), width)
}

func takeWords(width int) words {
	free := spare.byWidth[width]
	if len(free) == 0 {
		block := make([]atomic.Uint64, width*wordsPerPage)
		for i := wordsPerPage - 1; i >= 0; i-- {
			free = append(free, &block[i])
		}
	}
	if spare.byWidth == nil {
		spare.byWidth = map[int][]*atomic.Uint64{}
	}
	spare.byWidth[width] = free[:len(free)-1]
	return words{free[len(free)-1], width}
}

func returnWords(w words) {
	for p := range w.width {
		w.at(p).Store(0)
	}
	spare.Lock()
	defer spare.Unlock()
	spare.byWidth[w.width] = append(spare.byWidth[w.width], w.first)
}
