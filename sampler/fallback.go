package sampler

import (
	"bytes"
	"fmt"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/papi"
)

// collectEvery bounds what runtime/pprof gathers, which has no limit of its own.
const collectEvery = time.Minute

// A runtimeProfile is a stream of CPU time from runtime/pprof. That gives its
// samples only on stopping, so each Flush stops it and starts it again.
type runtimeProfile struct {
	sink  stacks.Sink
	timer *time.Timer

	mu      sync.Mutex
	running bool
	data    bytes.Buffer
	err     error // that ended it early
	began   time.Duration
	sampled int64
}

// fallBack takes CPU time from runtime/pprof, since perf events fail for that reason.
func (s *streamSource) fallBack(name papi.Name, reason error) error {
	r := &runtimeProfile{sink: s}
	s.observe = nil
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.start(); r.err != nil {
		return &papi.EventError{Event: name.String(), Err: reason, Reason: "runtime/pprof cannot stand in: " + r.err.Error()}
	}
	r.began = processTime()
	r.timer = time.AfterFunc(collectEvery, func() { r.Flush() })
	s.stream = r
	s.notes = append(s.notes, fmt.Sprintf("taken from runtime/pprof at 100 Hz, without threads, because of %v", reason))
	return nil
}

func (r *runtimeProfile) start() {
	r.data.Reset()
	r.err = pprof.StartCPUProfile(&r.data)
	r.running = r.err == nil
}

func (r *runtimeProfile) collect() {
	pprof.StopCPUProfile()
	r.running = false
	p, err := profile.Parse(&r.data)
	if r.err = err; err != nil {
		return
	}
	for _, taken := range p.Sample {
		sample := stacks.Sample{Weight: taken.Value[len(taken.Value)-1]}
		for i, location := range taken.Location {
			sample.PCs = append(sample.PCs, location.Address+uint64(min(i, 1)))
		}
		r.sampled += sample.Weight
		r.sink.Sample(&sample)
	}
}

func (r *runtimeProfile) Flush() stacks.Missed { return r.flush(true) }
func (r *runtimeProfile) Close() stacks.Missed { return r.flush(false) }

func (r *runtimeProfile) flush(goOn bool) stacks.Missed {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timer.Stop()
	used := processTime() - r.began
	if r.running {
		if r.collect(); goOn && r.err == nil {
			r.start()
			r.timer.Reset(collectEvery)
		}
	}
	return stacks.Missed{Unsampled: max(int64(used)-r.sampled, 0)}
}
