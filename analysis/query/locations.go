// Package query selects a slice of a profile, by location, context and metric.
// The expressions are described in docs/query.md.
package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/glob"
)

// A LocationFilter is a parsed expression such as "rank(0-1000:10).thread(1,5-7)".
// Its zero value matches every location.
type LocationFilter struct {
	alternatives [][]level
}

type level func(profile.Location) bool

// ParseLocations parses a location expression. An empty one and "*" select all.
func ParseLocations(expr string) (LocationFilter, error) {
	alternatives, err := compile(expr, parseLevel)
	if err != nil {
		return LocationFilter{}, syntaxError("locations", expr, err)
	}
	return LocationFilter{alternatives}, nil
}

// compile parses a list of chains, and then each of their terms.
func compile[T any](expr string, parse func(term) (T, error)) ([][]T, error) {
	chains, err := parseChains(expr)
	var compiled [][]T
	for _, chain := range chains {
		steps := make([]T, len(chain))
		for i, t := range chain {
			if steps[i], err = parse(t); err != nil {
				return nil, err
			}
		}
		compiled = append(compiled, steps)
	}
	return compiled, err
}

// Match reports whether l is selected.
func (f LocationFilter) Match(l profile.Location) bool {
	return f.alternatives == nil || slices.ContainsFunc(f.alternatives, func(levels []level) bool {
		return !slices.ContainsFunc(levels, func(fits level) bool { return !fits(l) })
	})
}

// Locations returns the indexes, in rising order, of the locations that an expression
// selects. They are nil for an empty expression or "*". To select none is an error.
func Locations(expr string, shape *profile.Shape) ([]int32, error) {
	filter, err := ParseLocations(expr)
	if err != nil || filter.alternatives == nil {
		return nil, err
	}
	var selected []int32
	for i, l := range shape.Locations {
		if filter.Match(l) {
			selected = append(selected, int32(i))
		}
	}
	switch all := shape.Locations; {
	case selected != nil:
		return selected, nil
	case len(all) == 0:
		return nil, fmt.Errorf("no location matches %q: the profile has none", expr)
	default:
		return nil, fmt.Errorf("no location matches %q; they go from %q to %q", expr,
			slices.MinFunc(all, profile.Location.Compare), slices.MaxFunc(all, profile.Location.Compare))
	}
}

func parseLevel(t term) (level, error) {
	switch t.word {
	case "rank":
		return numbered(t, func(l profile.Location) int64 { return l.Rank })
	case "thread":
		return numbered(t, func(l profile.Location) int64 { return l.Thread })
	case "gpucontext":
		return numbered(t, func(l profile.Location) int64 { return l.GPUContext })
	case "gpustream":
		return numbered(t, func(l profile.Location) int64 { return l.Stream })
	case "host", "node":
		return named(t, func(l profile.Location) string { return l.Host })
	case "name":
		return named(t, func(l profile.Location) string { return l.Name })
	}
	return nil, fmt.Errorf("there is no level %q; there are rank, thread, gpucontext, gpustream, host and name", t.word)
}

func named(t term, of func(profile.Location) string) (level, error) {
	if t.bare {
		t.argument = "*"
	}
	patterns, err := t.items()
	return func(l profile.Location) bool {
		name := of(l)
		return name != "" && slices.ContainsFunc(patterns, func(p string) bool { return glob.Match(unquote(p), name) })
	}, err
}

func numbered(t term, of func(profile.Location) int64) (level, error) {
	if t.bare || t.argument == "*" {
		return func(l profile.Location) bool { return of(l) != profile.None }, nil
	}
	items, err := t.items()
	singles := map[int64]bool{}
	var spans []span
	for _, item := range items {
		s, err := parseSpan(item)
		switch {
		case err != nil:
			return nil, err
		case s.first == s.last:
			singles[s.first] = true
		default:
			spans = append(spans, s)
		}
	}
	return func(l profile.Location) bool {
		n := of(l)
		return singles[n] || slices.ContainsFunc(spans, func(s span) bool { return s.has(n) })
	}, err
}

// A span is a range of numbers that includes both its ends.
type span struct{ first, last, step int64 }

func (s span) has(n int64) bool { return s.first <= n && n <= s.last && (n-s.first)%s.step == 0 }

func parseSpan(item string) (span, error) {
	ends, step, stepped := strings.Cut(item, ":")
	first, last, ranged := strings.Cut(ends, "-")
	if !ranged {
		last = first
	}
	if !stepped {
		step = "1"
	}
	var numbers [3]int64
	for i, text := range [...]string{first, last, step} {
		n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
		if err != nil || stepped && !ranged {
			return span{}, fmt.Errorf("%q is not a number, a range such as 5-7, or a range with a step such as 0-100:10", item)
		}
		numbers[i] = int64(n)
	}
	s := span{numbers[0], numbers[1], numbers[2]}
	if s.first > s.last || s.step == 0 {
		return span{}, fmt.Errorf("the range %q must rise, by a step of at least 1", item)
	}
	return s, nil
}
