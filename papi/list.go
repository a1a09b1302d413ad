package papi

import (
	"cmp"
	"slices"
)

// Events describes the events whose names match any of the patterns, or all
// events if there is none. In a pattern, * stands for any text.
func Events(patterns ...string) []Event {
	wanted := newSelection(patterns)
	var events []Event
	for _, c := range allComponents() {
		if !slices.ContainsFunc(wanted.patterns, func(p *pattern) bool { return p.mayMatch(c.Name()) }) {
			continue
		}
		for _, e := range c.Events() {
			if wanted.selectors(c.Name(), e.Name) != nil {
				events = append(events, e)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Name, b.Name) })
	return events
}
