// Package blame finds what was running while a location was idle. It reads a trace twice:
// for the longest idle spells, and for the work that others did during them.
package blame

import (
	"cmp"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// A Spell is an unbroken time in which a location waited.
type Spell struct {
	Location   int32
	Region     int32 // in which it began to
	Start, End time.Duration
}

// Length is End less Start.
func (s Spell) Length() time.Duration { return s.End - s.Start }

// idle leaves out the run's start and end, and the tracer's own delays, which are nobody's doing.
func idle(r trace.Role) bool {
	switch r {
	case trace.Work, trace.Tracer, trace.Unknown, trace.Startup, trace.Shutdown:
		return false
	}
	return true
}

// A stack has a location's open regions.
type stack struct {
	regions []int32
	since   time.Duration
	begun   bool
}

// advance applies an event, and returns the time since the last one and the innermost region then, or -1.
func (s *stack) advance(e *trace.Event) (from time.Duration, region int32) {
	if from, region = s.since, -1; !s.begun {
		from = e.Time
	}
	if n := len(s.regions); n > 0 {
		region = s.regions[n-1]
	}
	if s.since, s.begun = e.Time, true; e.Kind == trace.Enter {
		s.regions = append(s.regions, e.Ref)
	} else {
		s.regions = s.regions[:len(s.regions)-1]
	}
	return from, region
}

// Longest returns the n longest spells of the chosen locations, longest first, or all if n is 0.
func Longest(s trace.Stream, chosen trace.Choice, n int) ([]Spell, error) {
	type location struct {
		stack
		spell Spell
	}
	var locations []location
	best, defs := longest{limit: n}, s.Definitions()
	for e, err := range trace.Events(s) {
		if err != nil {
			return nil, err
		}
		if e.Kind != trace.Enter && e.Kind != trace.Leave || !chosen.Has(e.Location) {
			continue
		}
		for int(e.Location) >= len(locations) {
			locations = append(locations, location{})
		}
		l := &locations[e.Location]
		if from, region := l.advance(e); region >= 0 && from < e.Time && idle(defs.Regions[region].Role) {
			if l.spell.Length() == 0 || l.spell.End < from {
				best.add(l.spell)
				l.spell = Spell{Location: e.Location, Region: region, Start: from}
			}
			l.spell.End = e.Time
		}
	}
	for _, l := range locations {
		best.add(l.spell)
	}
	best.trim()
	return best.spells, nil
}

// longest keeps twice its limit at most.
type longest struct {
	spells []Spell
	limit  int
	least  time.Duration
}

func (l *longest) add(s Spell) {
	if s.Length() > 0 && s.Length() >= l.least {
		if l.spells = append(l.spells, s); len(l.spells)/2 == l.limit && l.limit > 0 {
			l.trim()
		}
	}
}

func (l *longest) trim() {
	slices.SortFunc(l.spells, func(a, b Spell) int {
		return cmp.Or(cmp.Compare(b.Length(), a.Length()), cmp.Compare(a.Start, b.Start), cmp.Compare(a.Location, b.Location))
	})
	if l.limit > 0 && len(l.spells) > l.limit {
		l.spells, l.least = l.spells[:l.limit], l.spells[l.limit-1].Length()
	}
}
