// Package incident says what a program was doing when an event happened. It
// keeps the scenes of an event's overflows in bounded memory, and groups them by
// how many goroutines were in which regions. See docs/incidents.md.
package incident

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"path"
	"slices"
	"sync"

	"github.com/sdekit/sdekit/papi"
)

const (
	maxLatest   = 32
	maxPatterns = 256
	maxGroups   = 32 // in a pattern
	maxSites    = 16 // of a pattern
	exactUpTo   = 8  // larger crowds match if they are within the same power of two
)

// An Incident is an overflow with its scene.
type Incident struct {
	Value  int64 `json:"value"`  // the event's count since Start
	Weight int64 `json:"weight"` // how many multiples of the threshold it stands for
	// Only a push event has these, which are the increment's.
	Labels  map[string]string `json:"labels,omitempty"`
	Regions []string          `json:"regions,omitempty"`
	Stack   []Frame           `json:"stack,omitempty"` // innermost first
	papi.Scene
}

// A Frame is a place in the code.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

func (f Frame) String() string {
	return fmt.Sprintf("%s (%s:%d)", path.Base(f.Function), path.Base(f.File), f.Line)
}

// A Log gathers the incidents of one event. It is safe for concurrent use.
type Log struct {
	mu       sync.Mutex
	totals   Report // without patterns
	patterns tally[string, Pattern]
}

// Watch captures an incident each time that one of a stopped set's events
// reaches a multiple of threshold. It replaces the event's overflow handler.
func Watch(set *papi.EventSet, event string, threshold int64) (*Log, error) {
	l := &Log{totals: Report{Event: event, Threshold: threshold}}
	if err := set.OnOverflow(event, threshold, l.add, papi.WithScene); err != nil {
		return nil, err
	}
	return l, nil
}

func newIncident(o papi.Overflow) Incident {
	in := Incident{Value: o.Value, Weight: o.Crossed, Regions: o.Regions, Scene: *o.Scene}
	if len(o.Labels) > 0 {
		in.Labels = map[string]string{}
	}
	for _, label := range o.Labels {
		in.Labels[label.Name] = label.Value
	}
	for _, f := range o.Stack() {
		in.Stack = append(in.Stack, Frame{f.Function, f.File, f.Line})
	}
	return in
}

func (l *Log) add(o papi.Overflow) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := &l.totals
	if o.Scene == nil {
		t.Missed += o.Crossed
		return
	}
	in := newIncident(o)
	t.Incidents++
	t.Weight += in.Weight
	t.Unfollowed = max(t.Unfollowed, in.Unfollowed)
	t.Latest = append(t.Latest[max(0, len(t.Latest)-maxLatest+1):], in)

	crowds := slices.Clone(in.Census[:min(len(in.Census), maxGroups)])
	slices.SortFunc(crowds, comparePlaces)
	l.patterns.add(patternKey(crowds, len(in.Census) > maxGroups), in.Weight, maxPatterns).add(in, crowds)
}

// comparePlaces puts waits first, as the sentence "3 were idle and 1 was in..." does.
func comparePlaces(a, b papi.Crowd) int {
	switch {
	case a.Wait == b.Wait:
		return slices.Compare(a.Regions, b.Regions)
	case a.Wait:
		return -1
	default:
		return 1
	}
}

// patternKey leaves out which goroutine was where.
func patternKey(crowds []papi.Crowd, partial bool) string {
	key := fmt.Append(nil, partial)
	for _, c := range crowds {
		size := c.Goroutines
		if size > exactUpTo {
			size = exactUpTo + bits.Len(uint(size-1))
		}
		if c.Wait {
			size = -size
		}
		key = append(key, byte(size), byte(len(c.Regions)))
		for _, name := range c.Regions {
			key = append(binary.AppendUvarint(key, uint64(len(name))), name...)
		}
	}
	return string(key)
}

func (p *Pattern) add(in Incident, crowds []papi.Crowd) {
	if p.Incidents == 0 {
		p.Partial = len(crowds) < len(in.Census)
		for _, c := range crowds {
			p.Groups = append(p.Groups, Group{c.Place, c.Goroutines, c.Goroutines})
		}
	}
	for i, c := range crowds {
		g := &p.Groups[i]
		g.Min, g.Max = min(g.Min, c.Goroutines), max(g.Max, c.Goroutines)
	}
	p.Incidents++
	p.Weight += in.Weight
	// Each incident is as likely to be the example as its share of the weight.
	if rand.Int64N(p.Weight) < in.Weight {
		p.Example = in
	}
	if len(in.Stack) > 0 {
		var innermost [2]Frame
		copy(innermost[:], in.Stack)
		site := p.sites.add(innermost, in.Weight, maxSites)
		site.Frame, site.Caller = innermost[0], innermost[1]
		site.Weight += in.Weight
	}
}

// Report returns what has been gathered so far, which is all once the set has stopped.
func (l *Log) Report() *Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.totals
	r.Latest = append([]Incident{}, r.Latest...)
	r.Patterns, r.Ungrouped = l.patterns.values(), r.Weight
	for i := range r.Patterns {
		p := &r.Patterns[i]
		p.Share, p.Groups = float64(p.Weight)/float64(r.Weight), append([]Group{}, p.Groups...)
		p.Sites, p.sites = p.sites.values(), tally[[2]Frame, Site]{}
		slices.SortStableFunc(p.Sites, func(a, b Site) int { return cmp.Compare(b.Weight, a.Weight) })
		r.Ungrouped -= p.Weight
	}
	slices.SortStableFunc(r.Patterns, func(a, b Pattern) int { return cmp.Compare(b.Weight, a.Weight) })
	return &r
}
