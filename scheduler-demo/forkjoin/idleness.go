package forkjoin

import (
	"sync"
	"time"
)

const serialTick = time.Millisecond

// idleness keeps the time that workers spend without a task. Its readings
// include the spells that have not ended.
type idleness struct {
	_     cacheLinePad
	mu    sync.Mutex
	epoch time.Time

	workers    []stopwatch // each runs while its worker is idle
	idle       int         // how many of them run
	concurrent stopwatch   // runs while two or more do
	serial     stopwatch   // runs while all but one do

	// The workers run out of tasks while the last task of a fork still runs,
	// so that moment would blame the task and not the serial work after it.
	// Ticks fall on whatever keeps them waiting, in proportion to its time.
	serialTicks  sampledCounter
	ticking      bool
	serialAtTick time.Duration
	_            cacheLinePad
}

func (d *idleness) init(workers int) {
	d.epoch = time.Now()
	d.workers = make([]stopwatch, workers)
}

// set notes whether a worker is idle, and returns its idle time so far.
func (d *idleness) set(worker int, idle bool) time.Duration {
	if !Instrumented {
		return 0
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Since(d.epoch)
	if idle {
		d.idle++
	} else {
		d.idle--
	}
	d.workers[worker].set(idle, now)
	d.concurrent.set(d.idle >= 2, now)
	d.serial.set(d.idle > 0 && d.idle == len(d.workers)-1, now)
	if d.serial.running && !d.ticking {
		d.ticking = true
		time.AfterFunc(serialTick, d.tick)
	}
	return d.workers[worker].read(now)
}

// tick repeats only while there is serial time, so a scheduler at rest sets no timer.
func (d *idleness) tick() {
	d.mu.Lock()
	isSerial := d.serial.running
	d.mu.Unlock()
	if isSerial {
		d.serialTicks.inc() // unlocked, since a listener may read the times
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	serial := d.serial.read(time.Since(d.epoch))
	d.ticking = d.serial.running || serial > d.serialAtTick
	d.serialAtTick = serial
	if d.ticking {
		time.AfterFunc(serialTick, d.tick)
	}
}

// reader returns a callback that reads one of d's stopwatches.
func (d *idleness) reader(s *stopwatch) func() time.Duration {
	return func() time.Duration {
		d.mu.Lock()
		defer d.mu.Unlock()
		return s.read(time.Since(d.epoch))
	}
}

func (d *idleness) idleWorkers() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.idle
}

// A stopwatch adds up the time for which it has been running.
type stopwatch struct {
	running        bool
	total, updated time.Duration
}

func (s *stopwatch) set(running bool, now time.Duration) {
	*s = stopwatch{running: running, total: s.read(now), updated: now}
}

func (s *stopwatch) read(now time.Duration) time.Duration {
	if s.running {
		return s.total + now - s.updated
	}
	return s.total
}
