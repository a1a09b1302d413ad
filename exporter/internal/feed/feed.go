// Package feed reads events as families of series, for both exporters. What it
// hands over is safe to export: names are unique, text is UTF-8, values are
// valid, and what was left out or is inexact has families of its own.
package feed

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// A Family is one metric with its series.
type Family struct {
	ID
	Library, Name string // the library is empty for a derived event
	Exported      string // the name that [Config.Name] gave it
	Help          string
	Labels        []string // the names of its labels, sorted
	Points        []papi.Point
	Unread        []papi.Point // series that have no value this time
}

// An ID tells families apart from one reading to the next.
type ID struct {
	Event string
	Part  string // of an event that makes several families
	Unit  string
	Kind  papi.Kind // Cumulative, Instant or Distribution
}

// A Config says what to read, and how to name it.
type Config struct {
	Events       []string
	Regions      bool
	RegionEvents []string
	TopKeys      int
	Name         func(*Family) string
}

// DefaultTopKeys is how many of a CountingSet's keys are exported.
const DefaultTopKeys = 10

// patience is the longest that a reading waits for libraries' code.
const patience = time.Second

// A Feed is safe for concurrent use.
type Feed struct {
	patterns []string
	counted  []*counted
	regions  *regions
	keys     keyReaders
	names    names
	refused  []string
	err      error
	close    sync.Once
}

// New starts the event sets and the region watch that the configuration needs.
func New(c Config) *Feed {
	f := &Feed{patterns: []string{misuseEvent}, keys: keyReaders{top: c.TopKeys}, names: names{propose: c.Name}}
	events := splitLists(c.Events)
	if len(c.Events) == 0 {
		events = []string{"sde:::*"}
	}
	for _, event := range events {
		f.note(event, f.choose(event))
	}
	if c.Regions {
		// An event that cannot be counted by region must not cost the others.
		events := slices.DeleteFunc(splitLists(c.RegionEvents), func(event string) bool {
			err := checkRegionEvent(event)
			f.note(event, err)
			return err != nil
		})
		var err error
		f.regions, err = watchRegions(events)
		f.note(regionsEvent, err)
	}
	return f
}

func splitLists(lists []string) (events []string) {
	for _, list := range lists {
		for _, event := range papi.SplitList(list) {
			if !slices.Contains(events, event) {
				events = append(events, event)
			}
		}
	}
	return events
}

func (f *Feed) note(event string, err error) {
	if err != nil {
		f.refused, f.err = append(f.refused, event), errors.Join(f.err, err)
	}
}

// choose leaves whole sde and go events to snapshots, and counts any other with a set.
func (f *Feed) choose(event string) error {
	name, err := papi.ParseName(event)
	switch {
	case err == nil && name.Statistic == "" && (name.Component == "sde" || name.Component == "go" && len(papi.Events(event)) > 0):
		name.Optional = true // so that a library's closing spoils no snapshot
		f.patterns = append(f.patterns, name.String())
	case isGlob(event) && (err != nil || name.Component != "sde"):
		if err := checkGlob(event); err != nil {
			return err
		}
		f.patterns = append(f.patterns, event)
	default:
		c, err := count(event)
		if err != nil {
			return err
		}
		f.counted = append(f.counted, c)
	}
	return nil
}

// isGlob tells a * from a multiplication, which has spaces around it or a title before it.
func isGlob(event string) bool {
	return !title.MatchString(event) && strings.Count(event, "*") > strings.Count(event, " * ")
}

// checkGlob has Snapshot judge a pattern. Its selector is swapped for one that no
// series has, since the caller may hold locks that callbacks take.
func checkGlob(glob string) error {
	body, selector, found := strings.Cut(strings.TrimSuffix(glob, "?"), "{")
	if found {
		if _, err := papi.ParseName("sde:::any::any{" + selector); err != nil {
			return &papi.EventError{Event: glob, Err: papi.ErrBadName, Reason: "its selector is malformed"}
		}
	}
	_, err := papi.Snapshot(context.Background(), body+"{sde_overflow=never}")
	return err
}

// Err says which of the chosen events cannot be counted, and why.
func (f *Feed) Err() error { return f.err }

// Close stops the event sets and the region watch.
func (f *Feed) Close() {
	f.close.Do(func() {
		for _, c := range f.counted {
			c.close()
		}
		if f.regions != nil {
			f.regions.watch.Stop()
		}
	})
}

// Read returns every family, some of which may have no points. It waits for
// libraries' code for half of the time that ctx has left at most, so that the
// rest remains for sending. Callbacks get one half of that wait, and keys the other.
func (f *Feed) Read(ctx context.Context) []Family {
	wait := patience
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, wait/2)
	defer cancel()

	var calls []*call[papi.Value]
	for _, c := range f.counted {
		calls = append(calls, c.reading.start(c.read))
	}
	// The patterns were checked, so only a ctx that has ended can fail this.
	metrics, err := papi.Snapshot(ctx, f.patterns...)
	if err != nil {
		return nil
	}
	all := make([]Family, 0, len(metrics)+len(calls)+faultFamilies)
	for _, m := range metrics {
		all = append(all, snapshotFamily(m))
	}
	for i, c := range f.counted {
		value, _ := calls[i].wait(ctx)
		all = append(all, c.family(value))
	}
	all = append(all, f.keys.families(metrics, wait/2)...)
	if f.regions != nil {
		all = append(all, f.regions.families()...)
	}
	all = append(all, notFiniteFamilies(all)...)
	all = append(all, setFaultsAside(all, f.refused)...)
	for i := range all {
		all[i].makeText()
	}
	f.names.assign(all)
	return all
}

func eventFamily(m papi.Metric) Family {
	f := Family{ID: ID{Event: m.Name, Unit: m.Unit, Kind: m.Kind}, Help: m.Help, Labels: m.Labels, Points: m.Points}
	f.Library, f.Name = Split(m.Name)
	return f
}

func snapshotFamily(m papi.Metric) Family {
	f := eventFamily(m)
	switch m.Kind {
	case papi.Series:
		return f.part("elements", "Elements held.", papi.Instant, m.Points)
	case papi.Distribution:
		if strings.HasPrefix(m.Name, "go:::") { // a snapshot has no buckets for the runtime's
			return f.part("count", "Values recorded.", papi.Cumulative, m.Points)
		}
	case papi.CountingSet:
		return f.part("keys", "Distinct keys present.", papi.Instant, m.Points)
	}
	return f
}

// part returns a family of plain counts that says something about f's event.
func (f *Family) part(name, help string, kind papi.Kind, points []papi.Point) Family {
	return Family{
		ID: ID{Event: f.Event, Part: name, Kind: kind}, Library: f.Library, Name: f.Name + "." + name,
		Help: strings.TrimSpace(f.Help + " " + help), Labels: f.Labels, Points: points,
	}
}
