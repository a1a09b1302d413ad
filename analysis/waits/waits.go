// Package waits finds where the locations of a trace waited for each other, the code
// that made them wait, and the critical path. Its terms are Scalasca's.
package waits

import (
	"cmp"
	"time"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/traceprofile"
)

// A Kind is what a location waited for.
type Kind uint8

const (
	LateSender   Kind = iota // a message that was not yet sent
	LateReceiver             // the receiver of its message
	AtBarrier                // the last party of a barrier
	AtNxN                    // the last party of an all-to-all collective
	AtCollective             // the root of a broadcast, or the last party of a reduction
	Kinds                    // how many there are
)

// String returns the name of the kind's metric.
func (k Kind) String() string {
	return [...]string{"late_sender", "late_receiver", "wait_barrier", "wait_nxn", "wait_collective"}[k]
}

// These are the metrics that [Analyze] adds besides one for each [Kind]. All are in seconds.
const (
	Direct            = "wait_direct"   // waiting for what another location did
	Indirect          = "wait_indirect" // waiting for one that had been waiting itself
	DelayShort        = "delay_short"   // the direct waiting that a context caused
	DelayLong         = "delay_long"    // the waiting that followed from that
	CriticalPath      = "critical_path"
	CriticalImbalance = "critical_imbalance"
)

// Metrics lists the metrics that [Analyze] adds.
func Metrics() (metrics []profile.Metric) {
	for k := range Kinds {
		metrics = append(metrics, seconds(k.String()))
	}
	for _, name := range []string{Direct, Indirect, DelayShort, DelayLong, CriticalPath, CriticalImbalance} {
		metrics = append(metrics, seconds(name))
	}
	return metrics
}

func seconds(name string) profile.Metric { return profile.Metric{Name: name, Unit: "s"} }

// A Place is a context at a location of the profile.
type Place struct {
	Node     profile.Node
	Location int32
}

func (p Place) compare(q Place) int {
	return cmp.Or(cmp.Compare(p.Node, q.Node), cmp.Compare(p.Location, q.Location))
}

// ByKind is seconds for each kind of waiting.
type ByKind [Kinds]float64

// Sum adds the kinds up.
func (b ByKind) Sum() (sum float64) {
	for _, x := range b {
		sum += x
	}
	return sum
}

func (b *ByKind) add(other *ByKind, factor float64) {
	for k, x := range other {
		b[k] += x * factor
	}
}

// A Cause is a place that made others wait. Its costs are filed under the kind of waiting that they end in.
type Cause struct {
	Place
	Short, Long ByKind
	Idle        bool // the place is a [trace.Wait] region
}

// Cost returns all the waiting that it caused.
func (c *Cause) Cost() float64 { return c.Short.Sum() + c.Long.Sum() }

// A Segment is a stretch of the critical path.
type Segment struct {
	From, To time.Duration
	Location int32 // of the trace
}

// A Result is what [Analyze] found.
type Result struct {
	// Profile is that of [traceprofile.Read], with [Metrics] and Notes added.
	Profile *profile.Profile

	Waited, Indirect ByKind
	Causes           []Cause   // costliest first
	Unexplained      float64   // seconds of waiting that are charged to no cause
	Path             []Segment // in order of time
	Notes            []string  // what the analysis left out, besides what the stream's status says

	values map[string][]Value
}

// Analyze reads s to its end. Only the waiting of the chosen locations is counted and
// explained, and only their time on the critical path is in the profile, though causes
// and the path are followed through all. A nil choice stands for all.
func Analyze(s trace.Stream, chosen trace.Choice) (*Result, error) {
	r := newRecorder(s.Definitions())
	b, err := traceprofile.Walk(s, r.take)
	if err != nil {
		return nil, err
	}
	r.finish()
	for i := range r.lines {
		r.lines[i].chosen = r.lines[i].begun && chosen.Has(int32(i))
	}
	result := &Result{Notes: r.notes(), values: map[string][]Value{}}
	r.chargeDelays(result)
	r.followPath(b.Tree, result)
	result.build(b)
	return result, nil
}

// A ledger has an account for each place that was asked for.
type ledger[T any] struct {
	indexes  map[Place]int
	places   []Place
	accounts []T
}

// at returns an account, which is valid until the next call.
func (l *ledger[T]) at(p Place) *T {
	i, known := l.indexes[p]
	if !known {
		if l.indexes == nil {
			l.indexes = map[Place]int{}
		}
		i = len(l.places)
		l.indexes[p], l.places, l.accounts = i, append(l.places, p), append(l.accounts, *new(T))
	}
	return &l.accounts[i]
}
