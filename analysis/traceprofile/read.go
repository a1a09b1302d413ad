// Package traceprofile adds a trace up to a profile.
package traceprofile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/runinfo"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
)

// A tally is what one of the profile's locations did in one context.
type tally struct {
	self     time.Duration
	visits   int64
	node     profile.Node
	location int32
	parent   int32 // a tally, as are child and sibling

	// A loop enters the same few regions, so each tally remembers what followed it last.
	region, child, sibling int32
}

// A walker is one of the trace's locations.
type walker struct {
	since    time.Duration
	at, left int32 // tallies: the open one, and the child of it that was left last; 0 is none
}

type step struct{ parent, region int32 }

type reader struct {
	*profile.Builder
	defs    *trace.Definitions
	tallies []tally
	steps   map[step]int32
	roots   map[profile.Location]int32
	walkers []walker
	measured
}

// Read reads s to its end. Paths of regions get the metrics "time" and "visits", and
// if some regions wait, "work", which is the time in the others. Samples
// go to their call stacks, and the growth of a cumulative counter to its process's root.
//
// A process's goroutines that have the same name, or none, are one location.
func Read(s trace.Stream) (*profile.Profile, error) {
	b, err := Walk(s, nil)
	if err != nil {
		return nil, err
	}
	return b.Profile(), nil
}

// A Context is a path of regions at one of the profile's locations.
type Context struct {
	Node     profile.Node
	Location int32
	Index    int32 // small, and different for different contexts
}

// Walk is [Read] for analyses that add metrics of their own. It calls visit, unless
// that is nil, with each event and the context that its location is in after it.
func Walk(s trace.Stream, visit func(*trace.Event, Context)) (*profile.Builder, error) {
	r := &reader{
		Builder: profile.NewBuilder(), defs: s.Definitions(),
		tallies: make([]tally, 1), steps: map[step]int32{}, roots: map[profile.Location]int32{},
		measured: measured{samples: map[place]float64{}, growths: map[place]*growth{}},
	}
	for {
		events, err := s.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		r.take(events, visit)
	}
	seconds, visits := r.AddMetric(profile.Metric{Name: "time", Unit: "s"}), r.AddMetric(profile.Metric{Name: "visits"})
	for _, t := range r.tallies {
		if t.node != profile.Root {
			r.Add(seconds, t.node, t.location, t.self.Seconds())
			r.Add(visits, t.node, t.location, float64(t.visits))
		}
	}
	r.addWork()
	r.addMeasured()
	r.Notes = append(s.Status().Notes, r.Notes...)
	if len(r.defs.Processes) > 0 {
		r.Metadata["program"] = r.defs.Processes[0].Program
	}
	runinfo.Count(&r.Shape)
	return r.Builder, nil
}

// addWork adds the time in regions that work, if there were others.
func (r *reader) addWork() {
	waits := func(t tally) bool { return t.node != profile.Root && r.defs.Regions[t.region].Role != trace.Work }
	if !slices.ContainsFunc(r.tallies, waits) {
		return
	}
	work := r.AddMetric(profile.Metric{Name: "work", Unit: "s"})
	for _, t := range r.tallies {
		if t.node != profile.Root && !waits(t) {
			r.Add(work, t.node, t.location, t.self.Seconds())
		}
	}
}

func (r *reader) take(events []trace.Event, visit func(*trace.Event, Context)) {
	if missing := len(r.defs.Locations) - len(r.walkers); missing > 0 {
		r.walkers = append(r.walkers, make([]walker, missing)...)
	}
	for i := range events {
		e := &events[i]
		w := &r.walkers[e.Location]
		if w.at == 0 {
			w.at = r.root(r.defs.Locations[e.Location])
		}
		switch t := &r.tallies[w.at]; e.Kind {
		case trace.Enter:
			t.self += e.Time - w.since
			*w = walker{since: e.Time, at: r.enter(w, e.Ref)}
			if e.Flags&trace.Inferred == 0 {
				r.tallies[w.at].visits++
			}
		case trace.Leave:
			t.self += e.Time - w.since
			*w = walker{e.Time, t.parent, w.at}
		case trace.Sample, trace.Value:
			r.measure(e, t.location)
		}
		if visit != nil {
			t := &r.tallies[w.at]
			visit(e, Context{t.node, t.location, w.at})
		}
	}
}

func (r *reader) enter(w *walker, region int32) int32 {
	guess := func() *int32 {
		if w.left != 0 {
			return &r.tallies[w.left].sibling
		}
		return &r.tallies[w.at].child
	}
	if next := *guess(); next != 0 && r.tallies[next].region == region {
		return next
	}
	next, known := r.steps[step{w.at, region}]
	if !known {
		parent, frame := r.tallies[w.at], r.Tree.Intern(profile.Frame{Name: r.defs.Regions[region].ShortName()})
		next = int32(len(r.tallies))
		r.steps[step{w.at, region}] = next
		r.tallies = append(r.tallies, tally{node: r.Tree.Child(parent.node, frame), location: parent.location, parent: w.at, region: region})
	}
	*guess() = next
	return next
}

// root returns the tally of a location outside all regions.
func (r *reader) root(from trace.Location) int32 {
	l, process := profile.Nowhere, r.defs.Processes[from.Process]
	l.Host, l.Rank, l.Name = process.Host, int64(max(process.Rank, profile.None)), from.Name
	if from.Kind == trace.Thread {
		l.Thread = int64(from.ID)
	} else if from.Kind == trace.Goroutine && l.Name == "" {
		l.Name = "goroutines"
	}
	if process.Rank < 0 && process.PID != 0 {
		l.Name = strings.TrimSpace(fmt.Sprint("pid ", process.PID, " ", l.Name))
	}
	root, known := r.roots[l]
	if !known {
		root = int32(len(r.tallies))
		if r.roots[l] = root; from.Kind == trace.Goroutine && from.Name != "" {
			l.Thread = int64(from.ID) // of the first with its name
		}
		r.tallies = append(r.tallies, tally{location: r.AddLocation(l), parent: root})
	}
	return root
}
