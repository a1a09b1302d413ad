// Package efficiency computes the POP efficiencies of a traced run.
//
// It replays the trace on a network with no latency and unlimited bandwidth, in one
// pass. Memory follows the locations and the messages in flight.
package efficiency

import (
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// The defaults of [Options].
const (
	DefaultEagerLimit = 32768
	DefaultMinEvents  = 3
)

// Options say how to replay a run. The zero value gives the whole run, over all locations.
type Options struct {
	// Choice picks the locations whose useful time counts; nil is all. The others are still replayed.
	Choice trace.Choice
	// Basis says how goroutines count.
	Basis Basis
	// EagerLimit is the size from which a send waits for its receiver. If negative, any size does.
	EagerLimit int64
	// Window, if positive, asks for the efficiencies of each such stretch of time.
	Window time.Duration
	// MinEvents is how many events a window needs on each location. If negative, none.
	MinEvents int
	// WhatIf asks for the run's length on this network.
	WhatIf *Network
}

// A Span is a stretch of a run. Useful times are per location.
type Span struct {
	Start, End            time.Duration
	Ideal                 time.Duration // its length on the ideal network, from MaxUseful to its real length
	MeanUseful, MaxUseful time.Duration
}

// Length is the time that really passed.
func (s Span) Length() time.Duration { return s.End - s.Start }

// Parallel is the product of the other three factors. It is 0 where nothing worked, and they are NaN.
func (s Span) Parallel() float64 { return float64(s.MeanUseful) / float64(s.Length()) }

// LoadBalance falls as work is shared less evenly.
func (s Span) LoadBalance() float64 { return s.factor(s.MeanUseful, s.MaxUseful) }

// Serialisation falls with waiting that the ideal network does not remove.
func (s Span) Serialisation() float64 { return s.factor(s.MaxUseful, s.Ideal) }

// Transfer falls with waiting that the ideal network removes.
func (s Span) Transfer() float64 { return s.factor(s.Ideal, s.Length()) }

func (s Span) factor(part, whole time.Duration) float64 {
	if s.MaxUseful == 0 {
		return math.NaN()
	}
	return float64(part) / float64(whole)
}

// A Result describes one run.
type Result struct {
	Span             // the whole run
	Windows   []Span // if asked for
	Locations int    // how many the means are over
	Basis     Basis  // how goroutines counted; Automatic if there are none
	// Fitted is the network that the messages suggest, from FittedFrom of them.
	Fitted     Network
	FittedFrom int64
	Predicted  time.Duration // the run's length on Options.WhatIf
	Notes      []string      // what the replay left out; the stream has its own
}

// Analyze reads s to its end.
func Analyze(s trace.Stream, options Options) (*Result, error) {
	if n := options.WhatIf; n != nil && (n.Latency < 0 || n.Latency > time.Hour || !(n.Bandwidth == 0 || n.Bandwidth >= 1)) {
		return nil, fmt.Errorf("there is no network with a latency of %v and %g bytes a second", n.Latency, n.Bandwidth)
	}
	r := newRun(s.Definitions(), options)
	for {
		events, err := s.Next()
		if errors.Is(err, io.EOF) {
			return r.result()
		}
		if err == nil {
			err = r.read(events)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *run) result() (*Result, error) {
	r.replay.relieve(0)
	r.procs.finish()
	if r.grid.full {
		return nil, r.grid.tooFine()
	}
	counted := r.count()
	result := &Result{Locations: counted.size, Basis: counted.basis}
	var useful tally
	for _, a := range counted.accounts() {
		useful.add(a.useful)
	}
	if useful.most == 0 {
		return nil, errors.New("no location did any work that the trace shows, so there is no efficiency")
	}
	var last clocks
	for _, l := range r.locations {
		if l != nil && (l.useful > 0 || !l.goroutine) {
			last = last.max(l.shift.plus(l.useful))
		}
	}
	result.Span = useful.span(r.grid.start, r.end, last.ideal-r.grid.start, counted.size)
	if r.WhatIf != nil {
		result.Predicted = max(last.whatIf-r.grid.start, result.Ideal)
	}
	if r.Window > 0 {
		result.Windows = r.windows(counted)
	}
	result.Fitted, result.FittedFrom = r.transfers.fit()
	result.Notes = r.notes(counted)
	if r.open.buckets == nil && counted.basis == Workers && result.Transfer() < 0.99 {
		result.Notes = append(result.Notes, "the trace has no messages or barriers, so the busiest worker's idle time all counts as transfer")
	}
	return result, nil
}

func (r *run) notes(counted population) (notes []string) {
	if n := r.replay.unmet; n > 0 {
		notes = append(notes, fmt.Sprintf("waits that the replay ended because the trace lacks the other side: %d", n))
	}
	if n := r.replay.cycles; n > 0 {
		notes = append(notes, fmt.Sprintf("waits that the replay ended because they wait for each other in a circle: %d", n))
	}
	if n := r.replay.forgotten; n > 0 {
		notes = append(notes, fmt.Sprintf("receives posted over %d calls before they ended, for which no sender waits in the replay: %d", historyLength, n))
	}
	if counted.basis == Procs && r.procs.missed > 0 {
		notes = append(notes, fmt.Sprintf("%v that goroutines spent outside any region, in long stretches, does not count as work", r.procs.missed))
	}
	if r.oneAfterAnother() {
		notes = append(notes, "one process ends before another begins, so these may be separate runs")
	}
	return notes
}

func (r *run) oneAfterAnother() bool {
	type life struct{ born, last time.Duration }
	lives := map[int]life{}
	for i, l := range r.locations {
		if l != nil {
			process := r.defs.Locations[i].Process
			if known, ok := lives[process]; ok {
				lives[process] = life{min(known.born, l.born), max(known.last, l.now)}
			} else {
				lives[process] = life{l.born, l.now}
			}
		}
	}
	lastBirth, firstEnd := r.grid.start, r.end
	for _, l := range lives {
		lastBirth, firstEnd = max(lastBirth, l.born), min(firstEnd, l.last)
	}
	return firstEnd < lastBirth
}

// A tally takes the useful times of locations.
type tally struct {
	sum  float64
	most time.Duration
}

func (t *tally) add(useful time.Duration) { t.sum, t.most = t.sum+float64(useful), max(t.most, useful) }

func (t tally) span(start, end, ideal time.Duration, locations int) Span {
	return Span{
		Start: start, End: end, Ideal: min(max(ideal, t.most), end-start),
		MeanUseful: min(time.Duration(math.Ceil(t.sum/float64(locations))), t.most), MaxUseful: t.most,
	}
}
