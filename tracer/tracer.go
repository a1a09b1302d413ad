package tracer

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sdekit/sdekit/internal/identity"
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Tracer records until Stop. Its methods are safe for concurrent use.
type Tracer struct {
	buffers rt.PerP[buffer]
	slot    int    // in each region's Traced
	serial  uint64 // in the top half; tells this tracer's entries there from an earlier one's
	lanes   rt.Local[lane]

	settings   settings
	catalog    catalog
	side       sideBuffer
	queue      queue
	boundaries *counters // read as regions begin and end; nil if none

	stopSources []source
	leave       func()
	stopping    chan struct{}
	written     chan error
	ringEnd     atomic.Int64 // when a flight recorder stopped

	stop    sync.Once
	stopErr error
}

// A LostError is what Stop returns if events were dropped. The trace is usable, and shows where.
type LostError struct{ Events uint64 }

func (e *LostError) Error() string {
	return fmt.Sprintf("tracer: %d events were lost because the writer fell behind", e.Events)
}

var running struct {
	sync.Mutex
	slots   [region.MaxTracers]bool
	started uint32
}

// Start traces to w, which only the tracer's own goroutine writes to and which
// Stop does not close. Regions that are open already are not seen. Four tracers
// can run at once.
func Start(w io.Writer, options ...Option) (*Tracer, error) {
	t, err := start(w, options)
	if err != nil {
		return nil, fmt.Errorf("tracer: %w", err)
	}
	return t, nil
}

func start(w io.Writer, options []Option) (*Tracer, error) {
	self := identity.Self()
	t := &Tracer{
		settings: settings{maxWait: DefaultMaxWait, queue: queueSize, rank: self.Rank},
		stopping: make(chan struct{}), written: make(chan error, 1),
	}
	for _, option := range options {
		if err := option(&t.settings); err != nil {
			return nil, err
		}
	}
	if w == nil && !t.settings.ring {
		return nil, errors.New("only a flight recorder can do without a writer")
	}
	if !t.takeSlot() {
		return nil, fmt.Errorf("%d tracers are running already", region.MaxTracers)
	}
	self.Rank = t.settings.rank
	rt.StartClock()
	t.lanes.Abandon = func(l *lane) { *l = lane{} }
	t.catalog.init(self)
	t.queue.init(t.settings.queue, t.settings.ring)
	for _, open := range t.settings.sources {
		stop, err := open(t)
		if err != nil {
			defer t.freeSlot()
			return nil, errors.Join(err, t.closeSources())
		}
		t.stopSources = append(t.stopSources, stop)
	}
	t.leave = region.Observe((*observer)(t))
	go t.run(w)
	return t, nil
}

func (t *Tracer) takeSlot() bool {
	running.Lock()
	defer running.Unlock()
	for slot, taken := range running.slots {
		if !taken {
			running.slots[slot] = true
			running.started++
			t.slot, t.serial = slot, uint64(running.started)<<32
			return true
		}
	}
	return false
}

func (t *Tracer) freeSlot() {
	running.Lock()
	defer running.Unlock()
	running.slots[t.slot] = false
}

func (t *Tracer) closeSources() (err error) {
	for _, stop := range t.stopSources {
		err = errors.Join(err, stop())
	}
	return err
}

// Stop ends the tracing and waits until the trace is written. Its error wraps the
// writer's, if that ended the tracing early, and a [*LostError] if events were
// dropped. Later calls return the same. Called by a tracer's writer, or by a
// callback that one runs for [Counters], it only returns an error.
func (t *Tracer) Stop() error {
	if isOwn(rt.GoroutineID()) {
		return errors.New("tracer: Stop waits for writers and counters' callbacks, so they cannot call it; call it on another goroutine")
	}
	t.stop.Do(func() {
		t.leave()
		t.stopErr = t.closeSources()
		close(t.stopping)
		if err := <-t.written; err != nil {
			t.stopErr = errors.Join(t.stopErr, fmt.Errorf("tracer: the trace ends early: %w", err))
		}
		if lost := t.catalog.lostEvents(); lost > 0 {
			t.stopErr = errors.Join(t.stopErr, &LostError{lost})
		}
		t.queue.release()
		t.freeSlot()
	})
	return t.stopErr
}

// flushEvery leaves most of a second for a busy machine to get the events written.
const flushEvery = 200 * time.Millisecond

// run is the tracer's goroutine.
func (t *Tracer) run(w io.Writer) {
	err := errors.New("the writer ended its goroutine")
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the writer panicked: %v", value)
		}
		t.leave()
		t.queue.close()
		t.written <- err
	}()
	defer joinOwn()()
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	if t.settings.ring {
		err = t.keepRing(w, ticker.C)
	} else {
		err = (&stream{Tracer: t, out: w}).run(ticker.C)
	}
}

// drain moves what the buffers hold to the queue. When that is full it calls
// makeRoom, and it returns the first error from that.
func (t *Tracer) drain(makeRoom func() error) error {
	flushes := []func(*queue) bool{t.side.flush}
	for _, b := range t.buffers.All() {
		if b != nil {
			flushes = append(flushes, b.flush)
		}
	}
	for _, flush := range flushes {
		for !flush(&t.queue) {
			if err := makeRoom(); err != nil {
				return err
			}
		}
	}
	return nil
}

// cut returns a time up to which the queue has had every event. Buffers are drained
// one by one while goroutines move between them, so that takes a second pass.
func (t *Tracer) cut(makeRoom func() error) (int64, error) {
	if err := t.drain(makeRoom); err != nil {
		return 0, err
	}
	end := max(rt.Ticks(), t.queue.latest())
	return end, t.drain(makeRoom)
}
