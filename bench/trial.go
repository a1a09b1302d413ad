package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// A trial is one measurement of one contender, which sets up, calls loop or
// once, and checks what it computed.
type trial struct {
	goroutines int
	window     time.Duration

	cost     float64
	err      error
	libName  string
	cleanups []func()
}

func (t *trial) run(contender func(*trial)) (cost float64, err error) {
	var done sync.WaitGroup
	done.Go(func() {
		defer func() {
			for _, cleanup := range slices.Backward(t.cleanups) {
				cleanup()
			}
		}()
		contender(t)
	})
	done.Wait()
	return t.cost, t.err
}

// must ends the trial if err is not nil.
func (t *trial) must(err error) {
	if err != nil {
		t.err = err
		runtime.Goexit()
	}
}

// expect ends the trial unless the contender counted want.
func (t *trial) expect(got float64, want int) { t.expectNear(got, float64(want), 0) }

func (t *trial) expectNear(got, want, tolerance float64) {
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) { // NaN fails too
		t.must(fmt.Errorf("the result is %v, want %v", got, want))
	}
}

// batchTime is long enough to hide the clock and the call of a loop's body.
const batchTime = 200 * time.Microsecond

// loop calls body on each goroutine until the window has passed, and returns
// the number of operations. Body does those numbered from to to-1, in a plain
// for statement, so that an operation pays for no call but its own. c/papi.c has
// the same loop.
func (t *trial) loop(body func(from, to int)) (operations int) {
	runtime.GC() // nobody pays for another's garbage
	var ready, total, nanoseconds atomic.Int64
	timeOne := func(nth int) {
		if t.goroutines > 1 {
			pinToCPU(nth)
		}
		for ready.Add(1); ready.Load() < int64(t.goroutines); {
			continue
		}
		done, batch := 0, 1
		start := time.Now()
		var elapsed time.Duration
		for elapsed < t.window {
			body(done, done+batch)
			done += batch
			before := elapsed
			if elapsed = time.Since(start); elapsed-before < batchTime {
				batch *= 2
			}
		}
		total.Add(int64(done))
		nanoseconds.Add(int64(elapsed))
	}
	var others sync.WaitGroup
	for nth := 1; nth < t.goroutines; nth++ {
		others.Go(func() { timeOne(nth) })
	}
	timeOne(0) // here, where a set in Thread scope was started
	others.Wait()
	t.cost = float64(nanoseconds.Load()) / float64(total.Load())
	return int(total.Load())
}

// once times an operation that cannot be repeated.
func (t *trial) once(operation func()) {
	runtime.GC()
	start := time.Now()
	operation()
	t.cost = float64(time.Since(start))
}

var librariesMade int

// library returns a library that shares nothing with other trials'.
func (t *trial) library() *sde.Library {
	librariesMade++
	t.libName = "bench" + strconv.Itoa(librariesMade)
	lib := sde.NewLibrary(t.libName)
	t.cleanups = append(t.cleanups, func() { lib.Close() })
	return lib
}

// event returns the full name of an event of the trial's library.
func (t *trial) event(name string) string { return "sde:::" + t.libName + "::" + name }

// start returns an event set that runs until the trial ends.
func (t *trial) start(scope papi.Scope, events ...string) *papi.EventSet {
	set, err := papi.NewEventSet(scope, events...)
	t.must(err)
	t.cleanups = append(t.cleanups, func() { set.Close() })
	t.must(set.Start())
	return set
}

// read returns the value of a set's first event.
func (t *trial) read(set *papi.EventSet) float64 {
	values, err := set.Read(nil)
	t.must(err)
	t.must(values[0].Err())
	return values[0].Float()
}
