package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// A row compares the cost of one operation.
type row struct {
	name       string
	about      string
	goroutines int          // on the same object; 1 if 0
	memory     bool         // the cost is in bytes, not nanoseconds
	prepare    func(*trial) // if set, it makes the inputs, once and in this process
	ours       func(*trial)
	peers      []peer
}

// A peer is someone else's way to do a row's operation.
type peer struct {
	name   string
	run    func(*trial)
	target float64 // the least ratio of its cost to ours that we accept; 0 for none
}

// contenders returns us and then the peers.
func (r row) contenders() []peer {
	return append([]peer{{name: "sdekit", run: r.ours}}, r.peers...)
}

// errUnavailable marks a contender that cannot run on this machine.
var errUnavailable = errors.New("unavailable")

// A result is a contender's median cost, or why it is unavailable.
type result struct {
	cost        float64
	unavailable error
}

// A plan says how long to measure.
type plan struct {
	rounds int
	window time.Duration
}

// measure returns a result for each of the row's contenders. They take turns,
// and each round begins with another, so that a drift in the machine's speed
// touches all alike.
func (p plan) measure(r row) ([]result, error) {
	contenders := r.contenders()
	results := make([]result, len(contenders))
	costs := make([][]float64, len(contenders))
	if r.prepare != nil {
		if _, err := (&trial{window: p.window}).run(r.prepare); err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
	}
	if r.memory {
		p.rounds = 1 // it does not vary
	}
	for round := range p.rounds {
		for turn := range contenders {
			i := (round + turn) % len(contenders)
			cost, err := p.measureOnce(r, i)
			switch {
			case errors.Is(err, errUnavailable):
				results[i].unavailable = err
			case err != nil:
				return nil, fmt.Errorf("%s, %s: %w", r.name, contenders[i].name, err)
			default:
				costs[i] = append(costs[i], cost)
				results[i].cost = median(costs[i])
			}
		}
	}
	return results, nil
}

func (p plan) measureOnce(r row, contender int) (float64, error) {
	if r.memory {
		return askChild(r, contender)
	}
	if procs := runtime.GOMAXPROCS(0); r.goroutines > procs {
		return 0, fmt.Errorf("%w: GOMAXPROCS is %d", errUnavailable, procs)
	}
	t := trial{goroutines: max(r.goroutines, 1), window: p.window}
	return t.run(r.contenders()[contender].run)
}

// median returns the upper median, as PAPI and sdekit do.
func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
