package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/internal/screen"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
	"github.com/sdekit/sdekit/papi"
)

// A topView is the state of top's page.
type topView struct {
	title          string
	trends         []remote.Trend
	filter         string
	typing, byRate bool
	paused         bool
	first, page    int // the first row shown, and how many fit
}

// press reports whether to go on.
func (v *topView) press(key screen.Key) bool {
	if v.typing && key != screen.Interrupt {
		v.edit(key)
		return true
	}
	switch key {
	case 'q', 'Q', screen.Interrupt:
		return false
	case '/':
		v.typing = true
	case screen.Escape:
		v.filter = ""
	case 's', 'S':
		v.byRate, v.first = !v.byRate, 0
	case ' ', 'p', 'P':
		v.paused = !v.paused
	case screen.Up, 'k':
		v.first--
	case screen.Down, 'j':
		v.first++
	case screen.PageUp:
		v.first -= v.page
	case screen.PageDown:
		v.first += v.page
	case screen.Home, 'g':
		v.first = 0
	case screen.End, 'G':
		v.first = len(v.trends)
	}
	return true
}

func (v *topView) edit(key screen.Key) {
	switch v.first = 0; {
	case key == screen.Enter:
		v.typing = false
	case key == screen.Escape:
		v.typing, v.filter = false, ""
	case key == screen.Backspace && v.filter != "":
		typed := []rune(v.filter)
		v.filter = string(typed[:len(typed)-1])
	case unicode.IsPrint(rune(key)):
		v.filter += string(rune(key))
	}
}

func (v *topView) chosen() []remote.Trend {
	if v.filter == "" && !v.byRate {
		return v.trends
	}
	wanted := strings.ToLower(v.filter)
	trends := slices.DeleteFunc(slices.Clone(v.trends), func(t remote.Trend) bool {
		return !strings.Contains(strings.ToLower(t.Name), wanted)
	})
	if v.byRate {
		slices.SortStableFunc(trends, func(a, b remote.Trend) int { return cmp.Compare(b.Rate, a.Rate) })
	}
	return trends
}

// lines returns exactly height lines.
func (v *topView) lines(width, height int) []string {
	const otherLines = 3
	trends := v.chosen()
	v.page = max(height-otherLines, 1)
	v.first = max(min(v.first, len(trends)-v.page), 0)
	shown := trends[v.first:min(v.first+v.page, len(trends))]

	lines := append([]string{v.status(len(shown), len(trends))}, trendLines(shown, width)...)
	lines = append(lines, make([]string, v.page-len(shown))...)
	return append(lines, v.prompt())[:min(height, v.page+otherLines)]
}

func (v *topView) status(shown, chosen int) string {
	parts := []string{v.title, table.Count(int64(chosen)) + " series"}
	if shown < chosen {
		parts[1] = fmt.Sprintf("%d-%d of %s", v.first+1, v.first+shown, parts[1])
	}
	if v.filter != "" {
		parts[1] += fmt.Sprintf(" with %q", v.filter)
	}
	if v.byRate {
		parts = append(parts, "by rate")
	}
	if v.paused {
		parts = append(parts, screen.Highlight("paused"))
	}
	return strings.Join(parts, ", ")
}

func (v *topView) prompt() string {
	if v.typing {
		return "/" + v.filter + screen.Highlight(" ")
	}
	return "q quit  / filter  s sort  space pause  ↑↓ scroll"
}

// trendLines gives names and history the width that the numbers leave.
func trendLines(trends []remote.Trend, width int) []string {
	const leastName, leastHistory = 12, 8
	columns := []termtext.Column{{}, {Width: 9, Right: true}, {Width: 9, Right: true}, {Width: 6, Right: true}, {Width: 6, Right: true}}
	rows := [][]string{{"event", "value", "rate", "p50", "p99"}}
	for _, t := range trends {
		rows = append(rows, []string{
			termtext.Printable(strings.TrimPrefix(t.Name, "sde:::")),
			trendValue(t), perSecond(t), compact(t.Median, t.Unit), compact(t.P99, t.Unit),
		})
	}
	termtext.Widen(columns, rows)
	room := width - len(termtext.Gap)
	for _, c := range columns[1:] {
		room -= c.Width + len(termtext.Gap)
	}
	columns[0].Width = min(columns[0].Width, max(room-leastHistory, leastName))
	room = max(room-columns[0].Width, 0)

	lines := make([]string, len(rows))
	for i, row := range rows {
		row[0] = termtext.Shorten(row[0], columns[0].Width)
		lines[i] = termtext.Align(columns, row) + termtext.Gap
		if i == 0 {
			lines[i] = screen.Highlight(fmt.Sprintf("%s%-*.*s", lines[i], room, room, "history"))
		} else if t := trends[i-1]; t.Value.Err() != nil {
			lines[i] = termtext.Align(columns, row[:1]) + termtext.Gap + termtext.Shorten(reason(t.Value.Err()), width-columns[0].Width-len(termtext.Gap))
		} else {
			lines[i] += termtext.Sparkline(t.History[max(0, len(t.History)-room):])
		}
	}
	return lines
}

// reason leaves out the event's name, which its row has.
func reason(err error) string {
	if about, ok := errors.AsType[*papi.EventError](err); ok && about.Reason != "" {
		return termtext.Printable(about.Reason)
	}
	return termtext.Printable(err.Error())
}

// valueUnit is that of a trend's value, which for a Recorder is its count.
func valueUnit(t remote.Trend) string {
	if t.Kind == papi.Cumulative || t.Kind == papi.Instant {
		return t.Unit
	}
	return ""
}

func trendValue(t remote.Trend) string {
	if t.Value.Err() != nil {
		return "-"
	}
	text := compact(t.Value.Float(), valueUnit(t))
	if !t.Value.Exact() {
		return "~" + text
	}
	return text
}

func perSecond(t remote.Trend) string {
	if math.IsNaN(t.Rate) {
		return ""
	}
	return compact(t.Rate, valueUnit(t)) + "/s"
}

// compact writes x in a few characters, and nothing for NaN.
func compact(x float64, unit string) string {
	switch {
	case math.IsNaN(x):
		return ""
	case unit == "s" && math.Abs(x) < 1e9:
		return termtext.Seconds(x)
	case unit == "By":
		return table.Prefixed(x) + "B"
	}
	return table.Prefixed(x)
}
