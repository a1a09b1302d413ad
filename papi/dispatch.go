package papi

import (
	"cmp"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

const maxQueuedOverflows = 4096

// A dispatcher finds the overflows of one run of a set and calls their
// handlers. A nil one does nothing.
type dispatcher struct {
	alarms       []*alarm
	leaveRegions func()
	camera       *camera // nil unless an alarm wants scenes
	wake, done   chan struct{}
	// The set started in a testing/synctest bubble. Waking it from outside would
	// be fatal, and updates come from anywhere, so its goroutine polls the queue.
	bubbled bool

	mu       sync.Mutex
	previous *dispatcher // of the run before, until its goroutine has ended
	queue    []delivery
	disarmed bool
	finished bool
	handling map[uint64]bool // goroutines that are inside a handler, or are ours
	idle     sync.Cond       // signalled when one leaves handling
	panics   error
}

// An alarm is a trigger's state in one run.
type alarm struct {
	*trigger
	view     *registry.View // set if updates may be heard
	notified bool
	heard    atomic.Int64
	fraction atomic.Uint64 // heard from float counters
	paidAt   atomic.Int64  // the tick at which its scenes so far will be within their share of the time

	// These are guarded by the dispatcher's mu.
	reported int64   // multiples of the threshold
	carried  float64 // counted in earlier intervals
	queued   int     // one more than the index of its last delivery in the queue
}

type delivery struct {
	alarm *alarm
	Overflow
	shot *shot
}

// newDispatcher is called before the meters start.
func (s *EventSet) newDispatcher() *dispatcher {
	if len(s.triggers) == 0 {
		return nil
	}
	d := &dispatcher{previous: s.overflow, wake: make(chan struct{}, 1), done: make(chan struct{}), handling: map[uint64]bool{}}
	d.idle.L = &d.mu
	now := time.Now()
	d.bubbled = now == now.Round(0) //nolint:staticcheck // only a bubble's time has no monotonic reading to strip
	for _, t := range s.triggers {
		a := &alarm{trigger: t, view: s.audibleView(t.column)}
		if t.scenes && d.camera == nil {
			d.camera = newCamera()
		}
		if t.scenes {
			a.paidAt.Store(d.camera.started)
		}
		meter, index := s.meterOf(t.column)
		if notifier, ok := meter.(Notifier); ok {
			a.notified = notifier.Notify(index, t.threshold, func(total int64) { d.advance(a, total, onTime) })
		}
		d.alarms = append(d.alarms, a)
	}
	return d
}

// start is called after the meters have their baselines, so that they count all that is heard.
func (d *dispatcher) start(set *EventSet) {
	if d == nil {
		return
	}
	if d.camera != nil {
		d.camera.leave = region.Observe(d.camera.board)
	}
	byView := map[*registry.View][]*alarm{}
	for _, a := range d.alarms {
		if a.view != nil {
			byView[a.view] = append(byView[a.view], a)
		}
	}
	for view, alarms := range byView {
		if d.leaveRegions == nil && (view.Spec() == nil || view.Pushed()) {
			d.leaveRegions = region.Observe(nil)
		}
		view.Listen(func(u registry.Update) {
			for _, a := range alarms {
				d.hear(a, u)
			}
		})
	}
	go d.run(set)
}

func (d *dispatcher) hear(a *alarm, u registry.Update) {
	if !a.view.Pushed() {
		return // it is a group with pull members too, and is polled
	}
	before, after := a.count(u)
	if crossed := after/a.threshold - before/a.threshold; crossed > 0 {
		d.fire(a, Overflow{Value: after, Crossed: crossed}, u.Source)
	}
}

// count adds an update to what was heard, and returns the whole part before and after.
func (a *alarm) count(u registry.Update) (before, after int64) {
	switch a.view.Spec().Form {
	case registry.FormCounter:
		after = a.heard.Add(u.Int)
		return after - u.Int, after
	case registry.FormRecorder:
		if math.IsNaN(u.Float) || math.IsInf(u.Float, 0) {
			return 0, 0
		}
		after = a.heard.Add(1)
		return after - 1, after
	default:
		amount := float64(u.Int) + u.Float
		old := rt.AtomicAddFloat(&a.fraction, amount)
		return wholePart(old), wholePart(old + amount)
	}
}

func wholePart(x float64) int64 { return int64(min(x, 0x1.fp62)) }

// fire runs inside an increment, so it never waits for a handler.
func (d *dispatcher) fire(a *alarm, o Overflow, source *registry.Source) {
	var goroutine uint64
	if a.inline {
		goroutine = rt.GoroutineID()
	}
	var taken *shot
	if a.scenes {
		taken = d.camera.shoot(a, func() { o.capture(source) })
	} else {
		o.capture(source)
	}
	d.mu.Lock()
	if d.disarmed {
		d.mu.Unlock()
		return // finish reports it, if the set counted it
	}
	a.reported += o.Crossed
	if !a.inline || d.handling[goroutine] {
		d.enqueue(delivery{a, o, taken})
		d.mu.Unlock()
		return
	}
	d.handling[goroutine] = true
	d.mu.Unlock()
	defer d.leave(goroutine)
	d.call(delivery{a, o, nil})
}

func (d *dispatcher) leave(goroutine uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.handling, goroutine)
	d.idle.Broadcast()
}

// A timing says when a total became known. Only one that is on time has a scene.
type timing uint8

const (
	onTime timing = iota
	late
	atStop
)

// advance reports the multiples up to total that have not been.
func (d *dispatcher) advance(a *alarm, total int64, when timing) {
	var taken *shot
	if a.scenes && when == onTime && d.isDue(a, total) {
		taken = d.camera.shoot(a, nil) // outside the lock, which increments take
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if crossed := total/a.threshold - a.reported; crossed > 0 && (when == atStop || !d.disarmed) {
		a.reported += crossed
		d.enqueue(delivery{a, Overflow{Value: total, Crossed: crossed}, taken})
	} else {
		d.camera.discard(taken)
	}
}

func (d *dispatcher) isDue(a *alarm, total int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return total/a.threshold > a.reported
}

func (d *dispatcher) enqueue(job delivery) {
	a := job.alarm
	if a.queued > 0 {
		// Overflows that were refused a scene have nothing to tell them apart.
		last := &d.queue[a.queued-1]
		if len(d.queue) >= maxQueuedOverflows || a.scenes && job.shot == nil && last.shot == nil {
			job.Crossed += last.Crossed
			// No one scene can stand for them all.
			d.camera.discard(last.shot)
			d.camera.discard(job.shot)
			last.Overflow, last.shot = job.Overflow, nil
			return
		}
	}
	d.queue = append(d.queue, job)
	a.queued = len(d.queue)
	if !d.bubbled {
		d.signal()
	}
}

func (d *dispatcher) signal() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

func (d *dispatcher) call(job delivery) {
	job.Event = job.alarm.event
	defer func() {
		if cause := recover(); cause != nil {
			err := &EventError{Event: job.Event, Err: registry.PanicError("overflow handler", cause)}
			d.mu.Lock()
			defer d.mu.Unlock()
			d.panics = cmp.Or[error](d.panics, err)
		}
	}()
	job.alarm.handler(job.Overflow)
}

var errHandlerExited = errors.New("papi: an overflow handler or a callback ended the set's goroutine")

// run is the set's goroutine.
func (d *dispatcher) run(set *EventSet) {
	if d.previous != nil {
		<-d.previous.done // one of its handlers may be what started this run
	}
	goroutine, outcome := rt.GoroutineID(), errHandlerExited
	d.mu.Lock()
	d.handling[goroutine], d.previous = true, nil
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		d.panics = cmp.Or(d.panics, outcome)
		d.mu.Unlock()
		d.leave(goroutine)
		close(d.done)
	}()
	p := newPoller(d, set)
	defer p.timer.Stop()
	for finished := false; !finished; {
		select {
		case <-d.wake:
		case <-p.timer.C:
			p.poll()
		}
		var jobs []delivery
		jobs, finished = d.takeQueue()
		for _, job := range jobs {
			if job.shot != nil {
				job.Scene = d.camera.develop(job.shot, set)
			}
			d.call(job)
		}
	}
	outcome = nil
}

func (d *dispatcher) takeQueue() (jobs []delivery, finished bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	jobs, d.queue = d.queue, nil
	for _, a := range d.alarms {
		a.queued = 0
	}
	return jobs, d.finished
}

// carry keeps the alarms counting from Start when the set begins a new interval.
func (d *dispatcher) carry(values []Value) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, a := range d.alarms {
		if v := values[a.column]; v.kind == Cumulative && v.form != invalidForm {
			a.carried += v.Float()
		}
	}
}

// disarm is called before the final reading, so that it counts all that was heard.
func (d *dispatcher) disarm() {
	if d == nil {
		return
	}
	d.mu.Lock()
	d.disarmed = true
	d.mu.Unlock()
	for _, a := range d.alarms {
		if a.view != nil {
			a.view.Listen(nil)
		}
	}
	if d.leaveRegions != nil {
		d.leaveRegions()
	}
	if d.camera != nil {
		d.camera.leave()
	}
}

// finish reports what the final reading has and nobody heard or polled.
func (d *dispatcher) finish(final []Value) {
	if d == nil {
		return
	}
	for _, a := range d.alarms {
		if total, ok := sinceStart(a.carried, final[a.column]); ok {
			d.advance(a, total, atStop)
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.finished = true
	d.signal()
}

func sinceStart(carried float64, v Value) (total int64, ok bool) {
	if n, whole := v.Int(); whole && carried == math.Trunc(carried) {
		return int64(carried) + n, true
	}
	return wholePart(carried + v.Float()), v.form != invalidForm
}

// wait returns once all handlers have, and reports a failure that it has not
// before. A handler that calls it does not wait.
func (d *dispatcher) wait() (err error) {
	if d == nil || d.isHandling(rt.GoroutineID()) {
		return nil
	}
	<-d.done
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.handling) > 0 {
		d.idle.Wait()
	}
	err, d.panics = d.panics, nil
	return err
}

func (d *dispatcher) isHandling(goroutine uint64) bool {
	if d == nil {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.handling[goroutine] || d.previous.isHandling(goroutine)
}
