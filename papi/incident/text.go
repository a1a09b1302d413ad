package incident

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/internal/termtext"
	"github.com/sdekit/sdekit/papi"
)

// The text shows this much. JSON has the rest.
const (
	shownPatterns   = 5
	shownSites      = 3
	shownFrames     = 6
	shownGoroutines = 12
)

// String describes the commonest patterns, and one incident of the first.
func (r *Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s", termtext.Printable(r.Event), count(r.Incidents, "incident"))
	if r.Weight == r.Incidents {
		fmt.Fprintf(&b, ", one for every %d\n", r.Threshold)
	} else {
		fmt.Fprintf(&b, ", weighted to stand for a count of %d\n", r.Weight*r.Threshold)
	}
	rest := r.Weight
	for _, p := range r.Patterns[:min(len(r.Patterns), shownPatterns)] {
		rest -= p.Weight
		fmt.Fprintf(&b, "  In %s, %s.\n", percent(p.Weight, r.Weight), p)
		for _, site := range p.Sites[:min(len(p.Sites), shownSites)] {
			fmt.Fprintf(&b, "      %4s of these at %s from %s\n", percent(site.Weight, p.Weight), site.Frame, site.Caller)
		}
	}
	if rest > 0 {
		fmt.Fprintf(&b, "  Rarer patterns make up %s.\n", percent(rest, r.Weight))
	}
	if r.Missed > 0 {
		fmt.Fprintf(&b, "  Left out: %s (%s of all) that came too fast or were noticed too late.\n",
			count(r.Missed, "overflow"), percent(r.Missed, r.Missed+r.Weight))
		if len(r.Patterns) > 0 { // what is missed is no fair sample, so shares of the rest can mislead
			first, all := r.Patterns[0].Weight, r.Missed+r.Weight
			fmt.Fprintf(&b, "  With those, the first pattern is between %s and %s of all.\n", percent(first, all), percent(first+r.Missed, all))
		}
	}
	if r.Unfollowed > 0 {
		fmt.Fprintf(&b, "  Left out: up to %s past the limit.\n", count(int64(r.Unfollowed), "goroutine"))
	}
	if len(r.Patterns) > 0 {
		fmt.Fprintf(&b, "\nAn incident of the first pattern, %s", r.Patterns[0].Example)
	}
	return b.String()
}

// String returns a clause such as "3 goroutines were waiting in a::idle and 1 was working in a::sort".
func (p Pattern) String() string {
	if len(p.Groups) == 0 {
		return "no goroutine was in a region"
	}
	var parts []string
	for i, g := range p.Groups {
		number, noun, verb, doing := strconv.Itoa(g.Min), " goroutines", "were", "working"
		if g.Max > g.Min {
			number += " to " + strconv.Itoa(g.Max)
		}
		if g.Max == 1 {
			noun, verb = " goroutine", "was"
		}
		if i > 0 {
			noun = ""
		}
		if g.Wait {
			doing = "waiting"
		}
		parts = append(parts, fmt.Sprintf("%s%s %s %s in %s", number, noun, verb, doing, placeName(g.Place)))
	}
	if p.Partial {
		parts = append(parts, "others were elsewhere")
	}
	last := len(parts) - 1
	if last == 0 {
		return parts[0]
	}
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}

// String gives the incident's time, call path, values and goroutines, on several lines.
func (in Incident) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s after Start:\n", termtext.Seconds(in.Time))
	for i, frame := range in.Stack[:min(len(in.Stack), shownFrames)] {
		fmt.Fprintf(&b, "  %-4s %s\n", []string{"at", "from"}[min(i, 1)], frame)
	}
	b.WriteString(in.goroutineTable())
	fmt.Fprintf(&b, "  Values, read %s later:\n", termtext.Seconds(in.ValuesLag))
	for _, v := range in.Values {
		fmt.Fprintf(&b, "    %s = %s\n", termtext.Printable(v.Event()), termtext.Printable(v.String()))
	}
	return b.String()
}

func (in Incident) goroutineTable() string {
	if len(in.Goroutines) == 0 {
		return ""
	}
	// The odd one out must not be among those cut, so each place's first goes ahead.
	var first, others []papi.Activity
	for _, g := range in.Goroutines {
		if slices.ContainsFunc(first, func(f papi.Activity) bool { return slices.Equal(f.Regions, g.Regions) }) {
			others = append(others, g)
		} else {
			first = append(first, g)
		}
	}
	rows := [][]string{{"goroutine", "in", "for", "before that, latest first"}}
	for _, g := range append(first, others...)[:min(len(in.Goroutines), shownGoroutines)] {
		rows = append(rows, activityRow(g))
	}
	columns := []termtext.Column{{}, {}, {Right: true}, {}}
	termtext.Widen(columns, rows)
	var b strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&b, "  %s\n", strings.TrimRight(termtext.Align(columns, row), " "))
	}
	if len(in.Goroutines) > shownGoroutines {
		b.WriteString("  and more\n")
	}
	return b.String()
}

func activityRow(g papi.Activity) []string {
	row := []string{termtext.Printable(g.Name), "no region", "-"}
	if g.Name == "" {
		row[0] = strconv.FormatUint(g.ID, 10)
	}
	if len(g.Regions) > 0 {
		row[1], row[2] = placeName(g.Place), termtext.Seconds(g.Seconds)
	}
	var recent []string
	for _, stay := range g.Recent {
		recent = append(recent, termtext.Printable(stay.Regions[len(stay.Regions)-1])+" "+termtext.Seconds(stay.Seconds))
	}
	return append(row, strings.Join(recent, ", "))
}

func placeName(p papi.Place) string { return termtext.Printable(strings.Join(p.Regions, " > ")) }

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// percent never rounds to none or all.
func percent(part, whole int64) string {
	switch share := 100 * float64(part) / float64(whole); {
	case share < 1:
		return "<1%"
	case share > 99 && part < whole:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", share)
	}
}
