//go:build linux && (amd64 || arm64)

package ebpf

import (
	"fmt"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/rt"
)

// These mirror bpf/goroutines.c.

const maxCounters = 8

// The words of counts. A hardware counter has three: its value, and the times
// for which it was enabled and running.
const (
	minorFaultsWord = iota
	majorFaultsWord
	switchesWord
	gapsWord // grows when the words after it have missed something
	clockWord
	hardwareWords
	words = hardwareWords + 3*maxCounters
)

type record struct {
	goroutine atomic.Uint64
	inTurn    atomic.Uint64 // the total lacks the turn that it is having
	total     [words]atomic.Uint64
}

type board struct {
	lost         atomic.Uint64 // switches that the kernel had no memory for
	countersOpen atomic.Uint64
}

// counts start anywhere and wrap, so only their differences mean anything.
type counts [words]uint64

func (c *counts) addGrowth(from, to *counts) {
	for i := range c {
		c[i] += to[i] - from[i]
	}
}

// A goroutine is one that the kernel follows, for any number of sets.
type goroutine struct {
	tracker *tracker
	id      uint64
	index   uint32
	record  *record
	users   int // under the tracker's lock
}

// follow has the calling goroutine counted until release, and returns its present counts.
func (t *tracker) follow() (*goroutine, counts, error) {
	g, err := t.enrol(rt.GoroutineID())
	if err != nil {
		return nil, counts{}, err
	}
	if err := run(t.Programs["follow"], g.id, uint64(g.index)); err != nil {
		g.release()
		return nil, counts{}, explain(err)
	}
	return g, g.load(), nil
}

func (t *tracker) enrol(id uint64) (*goroutine, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	g := t.followed[id]
	if g == nil {
		if len(t.free) == 0 {
			return nil, fmt.Errorf("%d goroutines are being counted, which is the limit", len(t.records))
		}
		index := <-t.free
		g = &goroutine{tracker: t, id: id, index: index, record: &t.records[index]}
		g.record.goroutine.Store(id)
		t.followed[id] = g
	}
	g.users++
	return g, nil
}

func (g *goroutine) load() (c counts) {
	for i := range c {
		c[i] = g.record.total[i].Load()
	}
	return c
}

// read returns the counts, and whether they are up to date. They are not while
// the goroutine has a turn on another thread.
func (g *goroutine) read() (c counts, current bool) {
	if rt.GoroutineID() != g.id {
		return g.readOther()
	}
	err := run(g.tracker.Programs["settle"], g.id, 0)
	return g.load(), err == nil
}

func (g *goroutine) readOther() (c counts, current bool) {
	current = g.record.inTurn.Load() == 0
	c = g.load()
	return c, current && g.record.inTurn.Load() == 0 && c[clockWord] == g.record.total[clockWord].Load()
}

// release undoes follow, on any goroutine, and returns the last reading.
func (g *goroutine) release() (c counts, current bool) {
	t, caller := g.tracker, rt.GoroutineID()
	forget := func() error { return run(t.Programs["forget"], g.id, caller) }
	t.mu.Lock()
	if g.users > 1 {
		defer t.mu.Unlock() // until then its record cannot be freed
		g.users--
		return g.read()
	}
	delete(t.followed, g.id)
	if caller == g.id {
		t.mu.Unlock()
		current = forget() == nil
		c = g.load()
	} else {
		c, current = g.readOther()
		_ = forget() // under the lock, or it could undo the goroutine's next follow
		t.mu.Unlock()
	}
	g.record.goroutine.Store(0)
	t.free <- g.index
	return c, current
}
