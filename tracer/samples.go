package tracer

import (
	"cmp"
	"encoding/binary"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/internal/tracefile"
	"github.com/sdekit/sdekit/sampler"
)

const (
	// maxFrames bounds the tree of sampled stacks. Past it, new stacks are all (other).
	maxFrames = 1 << 17
	// maxCachedBytes bounds the addresses that are kept to spare looking up their names.
	maxCachedBytes = 8 << 20
	// rescaleEvery keeps the scales fresh for a trace that Stop does not end.
	rescaleEvery = time.Second
)

// Samples adds call stacks with their times, from a sampler that runs with these
// options, such as sampler.Rate("perf::cpu-clock", 1000).
func Samples(options ...sampler.Option) Option {
	return func(s *settings) error {
		if s.sampling == nil {
			s.sources = append(s.sources, (*Tracer).startSampler)
		}
		s.sampling = slices.Concat([]sampler.Option{sampler.MaxNodes(1)}, s.sampling, options) // its profile is not wanted
		return nil
	}
}

func (t *Tracer) startSampler() (source, error) {
	r := &sampleRecorder{
		tracer: t, metrics: map[string]uint64{}, frames: map[tracefile.Frame]uint64{}, cache: map[string]uint64{},
		scaled: map[string]bool{},
	}
	r.clock.align()
	s, err := sampler.Start(append(t.settings.sampling, sampler.Observe(r.record))...)
	if err != nil {
		return nil, err
	}
	stop, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for ticks := time.Tick(rescaleEvery); ; {
			select {
			case <-ticks:
				r.rescale(stacks.MissedBy(s))
			case <-stop:
				return
			}
		}
	}()
	return func() error {
		close(stop)
		<-done
		err := s.Stop()
		r.rescale(stacks.MissedBy(s))
		return err
	}, nil
}

type sampleRecorder struct {
	tracer *Tracer

	mu          sync.Mutex
	clock       sampleClock
	metrics     map[string]uint64
	scaled      map[string]bool            // events that have had a scale
	frames      map[tracefile.Frame]uint64 // from a frame without its ID
	cache       map[string]uint64          // from a stack's addresses to its innermost frame
	cachedBytes int
	key         []byte
}

func (r *sampleRecorder) record(s sampler.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tracer.addForProcess(tracefile.Sample, r.clock.ticksAt(s.Time), r.metric(s.Event), r.stack(s), tracefile.Float(s.Weight), s.Goroutine, uint64(s.Thread))
}

func (r *sampleRecorder) metric(event string) uint64 {
	metric, ok := r.metrics[event]
	if !ok {
		metric = r.tracer.catalog.metric(tracefile.Metric{Name: event})
		r.metrics[event] = metric
	}
	return metric
}

// rescale tells readers to correct weights as the sampler does in a profile.
func (r *sampleRecorder) rescale(missed map[string]stacks.Missed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var scales []tracefile.Definition
	for event, m := range missed {
		if m.Scale() != 1 || r.scaled[event] {
			r.scaled[event] = true
			scales = append(scales, tracefile.Scale{Metric: r.metric(event), Factor: m.Scale()})
		}
	}
	r.tracer.catalog.setScales(scales)
}

func (r *sampleRecorder) stack(s sampler.Sample) uint64 {
	r.key = r.key[:0]
	for _, pc := range s.Stack {
		r.key = binary.AppendUvarint(r.key, uint64(pc))
	}
	id, ok := r.cache[string(r.key)]
	if ok {
		return id
	}
	var calls []tracefile.Frame
	for frames, more := s.Frames(), len(s.Stack) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		calls = append(calls, tracefile.Frame{Function: cmp.Or(frame.Function, "(unknown)"), File: frame.File, Line: uint64(frame.Line)})
	}
	if s.Truncated {
		calls = append(calls, tracefile.Frame{Function: "(truncated)"})
	}
	for _, call := range slices.Backward(calls) {
		call.Caller = id
		if _, known := r.frames[call]; !known && len(r.frames) >= maxFrames {
			id = r.frame(tracefile.Frame{Function: region.Other})
			break
		}
		id = r.frame(call)
	}
	if r.cachedBytes += len(r.key); r.cachedBytes > maxCachedBytes {
		clear(r.cache)
		r.cachedBytes = len(r.key)
	}
	r.cache[string(r.key)] = id
	return id
}

func (r *sampleRecorder) frame(d tracefile.Frame) uint64 {
	id, ok := r.frames[d]
	if !ok {
		id = uint64(len(r.frames) + 1)
		r.frames[d] = id
		d.ID = id
		r.tracer.catalog.define(d)
	}
	return id
}

// A sampleClock turns samples' times into ticks.
type sampleClock struct {
	ticks, time  int64 // one moment
	ticksPerNano float64
}

func (c *sampleClock) align() {
	c.ticksPerNano = 1e-9 / rt.SecondsPerTick()
	tightest := int64(math.MaxInt64)
	for range 3 { // any one try may be interrupted
		if before, now, after := rt.Ticks(), stacks.Now(), rt.Ticks(); after-before < tightest {
			tightest, c.ticks, c.time = after-before, before+(after-before)/2, now
		}
	}
}

func (c *sampleClock) ticksAt(nanos int64) int64 {
	// The error of the rate grows with the distance from the moment, and shrinks with the process's age.
	if nanos-c.time > int64(5*time.Millisecond) {
		c.align()
	}
	return max(c.ticks+int64(float64(nanos-c.time)*c.ticksPerNano), 0)
}
