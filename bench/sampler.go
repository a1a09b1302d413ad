package main

import (
	"fmt"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
)

const (
	pathDepth = 16
	fastRate  = 10_000
)

// loopDeep is loop with pathDepth calls more on the stack.
func (t *trial) loopDeep(body func(from, to int)) int {
	return t.loop(func(from, to int) { descend(pathDepth-2, body, from, to) })
}

//go:noinline
func descend(depth int, body func(from, to int), from, to int) {
	if depth == 0 {
		body(from, to)
	} else {
		descend(depth-1, body, from, to)
	}
}

// sample returns a sampler that runs until the trial ends.
func (t *trial) sample(options ...sampler.Option) *sampler.Sampler {
	s, err := sampler.Start(options...)
	t.must(err)
	t.cleanups = append(t.cleanups, func() { _ = s.Stop() }) // it may have stopped
	return s
}

// onPaths adds up the first values of the samples that have a call path.
func onPaths(p *profile.Profile) (sum int64) {
	for _, s := range p.Sample {
		if len(s.Location) > 1 {
			sum += s.Value[0]
		}
	}
	return sum
}

func sampledCounter(t *trial) {
	c := t.library().Counter("n")
	s := t.sample(sampler.Every(t.event("n"), 1))
	n := t.loopDeep(func(from, to int) {
		for i := from; i < to; i++ {
			c.Inc()
		}
	})
	t.expect(float64(onPaths(s.Profile())), n)
}

var customProfile = pprof.NewProfile("bench")

// pprofProfile removes each entry again, since the profile would keep them all.
func pprofProfile(t *trial) {
	t.loopDeep(func(from, to int) {
		key := new(int)
		for i := from; i < to; i++ {
			customProfile.Add(key, 1)
			customProfile.Remove(key)
		}
	})
	t.expect(float64(customProfile.Count()), 0)
}

func runtimeCallers(t *trial) {
	t.loopDeep(func(from, to int) {
		var pcs [32]uintptr
		for i := from; i < to; i++ {
			runtime.Callers(1, pcs[:])
		}
	})
}

var computed atomic.Uint64

// computeUnsampled runs for at least a few of the sampler's rounds of reading.
func computeUnsampled(t *trial) {
	t.window = max(t.window, 200*time.Millisecond)
	t.loopDeep(func(from, to int) {
		x := uint64(from)
		for i := from; i < to; i++ {
			for range 1000 {
				x = x*6364136223846793005 + 1
			}
		}
		computed.Store(x)
	})
}

// computeAt returns how many samples were delivered, and the CPU time that they cover in nanoseconds.
func computeAt(t *trial, hertz int) (samples, cpuTime float64) {
	if event := papi.Events("perf::cpu-clock")[0]; event.Err != nil {
		t.must(fmt.Errorf("%w: %w", errUnavailable, event.Err))
	}
	s := t.sample(sampler.Rate("perf::cpu-clock", hertz))
	set := t.start(papi.Process, "perf::task-clock")
	computeUnsampled(t)
	cpuTime = t.read(set) * 1e9
	t.must(s.Stop())
	return float64(onPaths(s.Profile())) * float64(hertz) / 1e9, cpuTime
}

func computeSampled(t *trial) {
	samples, cpuTime := computeAt(t, 1000)
	t.expectNear(samples, cpuTime/1e6, 0.5)
}

func samplingInterval(t *trial) {
	samples, cpuTime := computeAt(t, fastRate)
	t.cost = cpuTime / samples
}
