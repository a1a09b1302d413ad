package samplehttp

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler/internal/sourcelist"
)

const (
	maxSources  = 16     // of one request
	maxRequests = 4      // at once
	maxRate     = 16_000 // samples a second, of the requests that are being served
	startEvery  = 100 * time.Millisecond
)

// rateOf returns the samples a second that a list asks of a running thread, as
// far as that can be known: a software event's period bounds its cost for each
// occurrence instead. Hardware events are taken to come once a nanosecond.
func rateOf(sources []sourcelist.Source) (rate float64) {
	for _, source := range sources {
		if source.ByRate {
			rate += float64(source.N)
		} else if name, _ := papi.ParseName(source.Event); name.Component == "perf" {
			if event, err := perf.Resolve(name.Event); err == nil && (event.IsClock() || event.Hardware()) {
				rate += math.Ceil(1e9 / float64(source.N))
			}
		}
	}
	return rate
}

// A gate admits requests within the limits.
type gate struct {
	mu        sync.Mutex
	requests  int
	rate      float64
	nextStart time.Time
}

// enter returns when the request may start. Unless it fails, leave must follow.
func (g *gate) enter(rate float64) (start time.Time, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.requests == maxRequests:
		return start, fmt.Errorf("%d profiles are being taken already", maxRequests)
	case g.rate+rate > maxRate:
		return start, fmt.Errorf("other profiles take %.0f of the %d samples a second that are allowed", g.rate, maxRate)
	}
	if start = time.Now(); start.Before(g.nextStart) {
		start = g.nextStart
	}
	g.requests, g.rate, g.nextStart = g.requests+1, g.rate+rate, start.Add(startEvery)
	return start, nil
}

func (g *gate) leave(rate float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.requests, g.rate = g.requests-1, g.rate-rate
}
