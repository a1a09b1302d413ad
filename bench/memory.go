package main

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	_ "unsafe" // for linkname

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sdekit/sdekit/sde"
)

const (
	manyCounters  = 10_000
	manyRecorders = 1000
	valuesPerP    = 512 // enough to overflow what a P keeps to itself
)

// budget stands in for a peer where the target is a number of bytes.
func budget(bytes float64) func(*trial) {
	return func(t *trial) { t.cost = bytes }
}

func usedCounters(t *trial) {
	lib := t.library()
	weigh(t, manyCounters, func(name string) *sde.Counter { return lib.Counter(name) }, func(c *sde.Counter, _ int) { c.Inc() })
	t.must(lib.Err())
}

func usedRecorders(t *trial, d data) {
	lib, values := t.library(), d.table()
	weigh(t, manyRecorders, func(name string) *sde.Recorder { return lib.Recorder(name) }, func(r *sde.Recorder, p int) {
		for i := range valuesPerP {
			r.Record(values[(p*valuesPerP+i)%tableLen])
		}
	})
	t.must(lib.Err())
}

func unusedCounters(t *trial) {
	lib := t.library()
	weigh(t, manyCounters, func(name string) *sde.Counter { return lib.Counter(name) }, nil)
	t.must(lib.Err())
}

func unusedRecorders(t *trial) {
	lib := t.library()
	weigh(t, manyRecorders, func(name string) *sde.Recorder { return lib.Recorder(name) }, nil)
	t.must(lib.Err())
}

func unusedPrometheusCounters(t *trial) {
	weighRegistered(t, manyCounters, func(name string) prometheus.Counter {
		return prometheus.NewCounter(prometheus.CounterOpts{Name: name})
	})
}

func unusedPrometheusHistograms(t *trial) { weighRegistered(t, manyRecorders, newPrometheusHistogram) }

func weighRegistered[C prometheus.Collector](t *trial, n int, create func(name string) C) {
	registry := prometheus.NewRegistry()
	weigh(t, n, func(name string) C {
		c := create(name)
		t.must(registry.Register(c))
		return c
	}, nil)
	runtime.KeepAlive(registry)
}

// weigh finds the live heap that each of n events adds, once every P has used
// every one, unless use is nil.
func weigh[E any](t *trial, n int, declare func(name string) E, use func(event E, p int)) {
	events := make([]E, n)
	onEveryP(1, func(int, int) {}) // the runtime's own memory for 64 threads is not the events'
	before := liveHeap()
	for i := range events {
		events[i] = declare(fmt.Sprint("e", i))
	}
	if use != nil {
		onEveryP(n, func(p, i int) { use(events[i], p) })
	}
	t.cost = (liveHeap() - before) / float64(n)
	runtime.KeepAlive(events)
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // the first leaves what pools held
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// onEveryP runs step(p, 0) to step(p, steps-1) on each P. No goroutine can
// choose its P, so there is one for each, none leaves before all are done, and
// a step that ends on another P than it began on is repeated.
func onEveryP(steps int, step func(p, i int)) {
	next := make([]atomic.Int64, runtime.GOMAXPROCS(0))
	var finished atomic.Int64
	var goroutines sync.WaitGroup
	for range next {
		goroutines.Go(func() {
			for int(finished.Load()) < len(next) {
				p := currentP()
				i := next[p].Load()
				if int(i) == steps {
					continue
				}
				step(p, int(i))
				if currentP() == p && next[p].CompareAndSwap(i, i+1) && int(i+1) == steps {
					finished.Add(1)
				}
			}
		})
	}
	goroutines.Wait()
}

func currentP() int {
	p := procPin()
	procUnpin()
	return p
}

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()
