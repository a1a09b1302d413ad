// Package totals counts events for the whole process and for each path of regions.
package totals

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/agent/internal/sources"
	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/internal/identity"
	"github.com/sdekit/sdekit/papi"
)

// maxEvents bounds the events that are named, and those that each region totals.
const maxEvents = 64

// Totals are being counted. Its methods are not for concurrent use.
type Totals struct {
	self     identity.Process
	began    time.Time
	counters []*counter
	patterns []string // of events that have snapshots
	regions  regions
	awaited  sources.Awaited
}

// Start counts what it can of a list of events and patterns, and passes warn the rest.
func Start(items []string, warn func(error)) *Totals {
	t := &Totals{self: identity.Self(), began: time.Now()}
	var named []string
	for _, item := range items {
		events, err := t.expand(item)
		if err == nil && len(named)+len(events) > maxEvents {
			err = fmt.Errorf("%.80q is left out: at most %d events can be counted, besides patterns of sde and go events", item, maxEvents)
		}
		if err != nil {
			warn(err)
			continue
		}
		named = append(named, events...)
	}
	for _, event := range named {
		if slices.ContainsFunc(t.counters, func(c *counter) bool { return c.event == event }) {
			continue
		}
		admitted, err := t.awaited.Admit(event, sources.Countable)
		if err != nil {
			warn(err)
			continue
		}
		t.counters = append(t.counters, startCounter(event, admitted))
		_ = t.regions.add(admitted, papi.Goroutine) || t.regions.add(admitted, papi.Process)
	}
	t.watchMatches()
	if err := t.regions.start(); err != nil {
		warn(err)
	}
	readAll(t.counters) // waits for them to start
	return t
}

// expand returns the events that an item has counted. A pattern that a snapshot
// can serve has none, and is matched at each reading instead.
func (t *Totals) expand(item string) (events []string, err error) {
	if !eventlist.IsPattern(item) {
		return []string{item}, nil
	}
	if component, _, _ := strings.Cut(strings.ToLower(item), "::"); component == "sde" || component == "go" || item[0] == '*' {
		if _, err = snapshot(item); err == nil {
			t.patterns = append(t.patterns, item)
		}
		return nil, err
	}
	for _, e := range papi.Events(item) {
		if e.Err == nil {
			events = append(events, e.Name)
		}
	}
	if events == nil {
		return nil, errNoMatch(item)
	}
	return events, nil
}

func errNoMatch(pattern string) error {
	return fmt.Errorf("no event that can be counted here matches %.80q", pattern)
}

// watchMatches gives regions the push counters that the patterns match by now.
func (t *Totals) watchMatches() {
	for _, pattern := range t.patterns {
		_, selector, _ := strings.Cut(pattern, "{")
		if selector != "" {
			selector = "{" + selector
		}
		for _, e := range papi.Events(pattern) {
			if e.Kind == papi.Cumulative && strings.HasPrefix(e.Name, "sde:::") {
				t.regions.add(e.Name+selector, papi.Goroutine)
			}
		}
	}
}

// Read returns the totals so far.
func (t *Totals) Read() *Report {
	r := &Report{
		Host: t.self.Host, Program: t.self.Program, PID: t.self.PID,
		Start: t.began, Seconds: time.Since(t.began).Seconds(), Tree: t.regions.report(),
	}
	if t.self.Rank != identity.NoRank {
		r.Rank = &t.self.Rank
	}
	r.Events = appendMatches(readAll(t.counters), t.patterns)
	return r
}

// Stop returns the last totals, and passes warn the names that never appeared.
func (t *Totals) Stop(warn func(error)) *Report {
	r := t.Read()
	r.Complete = true
	for _, err := range t.awaited.Faults() {
		warn(err)
	}
	for _, pattern := range t.patterns {
		if !strings.HasSuffix(pattern, "?") && len(papi.Events(pattern)) == 0 {
			warn(errNoMatch(pattern))
		}
	}
	t.regions.stop()
	closeAll(t.counters)
	return r
}
