package papi

import (
	"cmp"
	"slices"
	"strings"
)

// Events describes the events whose names match any of the patterns, or all
// events if there is none. In a pattern, * stands for any text.
func Events(patterns ...string) []Event {
	globs := splitLists(patterns)
	var events []Event
	for _, c := range allComponents() {
		if len(globs) > 0 && !slices.ContainsFunc(globs, func(glob string) bool { return mayMatch(glob, c.Name()) }) {
			continue
		}
		for _, e := range c.Events() {
			if len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return matchEvent(glob, c.Name(), e.Name) }) {
				events = append(events, e)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Name, b.Name) })
	return events
}

func splitLists(lists []string) (all []string) {
	for _, list := range lists {
		for _, pattern := range SplitList(list) {
			if name, err := ParseName(pattern); err == nil && !strings.Contains(pattern, "*") {
				pattern = Name{Component: name.Component, Library: name.Library, Event: name.Event}.String()
			}
			all = append(all, pattern)
		}
	}
	return all
}

// mayMatch spares listing a component that the pattern rules out.
func mayMatch(glob, component string) bool {
	prefix, _, hasPrefix := strings.Cut(glob, "::")
	return !hasPrefix || strings.Contains(prefix, "*") || strings.EqualFold(prefix, component)
}

func matchEvent(glob, component, name string) bool {
	if component == "perf" {
		return matchGlob(strings.ToLower(glob), strings.ToLower(name))
	}
	return matchGlob(glob, name) || strings.Contains(name, `"`) && matchGlob(glob, strings.ReplaceAll(name, `"`, ""))
}

func matchGlob(glob, text string) bool {
	literal, glob, hasStar := strings.Cut(glob, "*")
	text, matches := strings.CutPrefix(text, literal)
	if !hasStar {
		return matches && text == ""
	}
	for matches {
		if literal, glob, hasStar = strings.Cut(glob, "*"); !hasStar {
			return strings.HasSuffix(text, literal)
		}
		_, text, matches = strings.Cut(text, literal)
	}
	return false
}
