package papi

import (
	"errors"
	"strings"
)

// maxSuggestedBytes bounds the work of comparing a name with every event's.
const maxSuggestedBytes = 256

// withSuggestion adds the nearest name to an error that says only that an event is unknown.
func withSuggestion(err error) error {
	e, ok := errors.AsType[*EventError](err)
	if !ok {
		return err
	}
	if e.Err == ErrUnknownEvent && e.Remedy == "" { //nolint:errorlint // a wrapped one says more than this could
		e.Remedy = suggest(e.Event)
	}
	return e
}

func suggest(unknown string) string {
	remedy := "papi.Events lists the events"
	if name, err := ParseName(unknown); err == nil {
		unknown = name.bare().String()
		if name.Component == "sde" {
			remedy += ", and a final ? allows one that is declared later"
		}
	}
	if len(unknown) >= maxSuggestedBytes {
		return remedy
	}
	unknown = strings.ToLower(unknown)
	tail := lastPart(unknown)
	best, nearest := max(2, len(tail)/3)+1, ""
	for _, e := range Events() {
		name := strings.ToLower(e.Name)
		distance := editDistance(unknown, name, best)
		if tail == unknown {
			distance = min(distance, editDistance(tail, lastPart(name), best))
		} else if lastPart(name) == tail {
			distance = min(distance, 2) // right but for its library or component
		}
		if strings.HasPrefix(name, unknown+".") || strings.HasPrefix(name, unknown+":") {
			distance = min(distance, 2) // a struct without its field, or a metric without its unit
		}
		if distance < best {
			best, nearest = distance, e.Name
		}
	}
	if nearest == "" {
		return remedy
	}
	return "did you mean " + nearest + "?"
}

func lastPart(name string) string {
	if i := strings.LastIndex(name, "::"); i >= 0 {
		return name[i+2:]
	}
	return name
}

// editDistance counts insertions, deletions, changes and swaps of neighbours, up to limit.
func editDistance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if max(len(a)-len(b), len(b)-len(a)) >= limit {
		return limit
	}
	rows := make([]int, 3*(len(b)+1))
	twoBack, previous, row := rows[:len(b)+1], rows[len(b)+1:2*len(b)+2], rows[2*len(b)+2:]
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoBack, previous, row = previous, row, twoBack
		row[0] = i + 1
		for j := range len(b) {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoBack[j-1]+1)
			}
		}
	}
	return min(row[len(b)], limit)
}
