package papi

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// WriteTable writes the report for people to read, as an indented tree.
func (r *RegionReport) WriteTable(w io.Writer) error {
	_, err := io.WriteString(w, r.String())
	return err
}

// String returns the table that WriteTable writes.
func (r *RegionReport) String() string {
	rows := [][]string{{"region", "visits", "inclusive", "exclusive", "median", "p99"}}
	notes := []string{""}
	for i, t := range r.Paths {
		row := []string{
			strings.Repeat("  ", len(t.Path)-1) + printable(t.Path[len(t.Path)-1]), strconv.FormatInt(t.Visits, 10),
			formatSeconds(t.Inclusive), formatSeconds(t.Exclusive), formatSeconds(t.Median.Float()), formatSeconds(t.P99.Float()),
		}
		for _, v := range t.Events {
			if row = append(row, formatCell(v)); i == 0 {
				rows[0] = append(rows[0], printable(v.Event()))
			}
		}
		rows, notes = append(rows, row), append(notes, t.note())
	}
	var table strings.Builder
	for i, line := range align(rows) {
		table.WriteString(strings.TrimRight(line+"  "+notes[i], " ") + "\n")
	}
	if r.Misuse > 0 {
		fmt.Fprintf(&table, "misuse: %d; sde:::sdekit::misuse has the regions and causes\n", r.Misuse)
	}
	return table.String()
}

func (t *RegionTotals) note() string {
	var notes []string
	if t.Wait {
		notes = append(notes, "wait")
	}
	if t.Unfinished > 0 {
		notes = append(notes, fmt.Sprintf("%d unfinished", t.Unfinished))
	} else if t.Partial {
		notes = append(notes, "seen in part")
	}
	return strings.Join(notes, ", ")
}

// align pads the first column on the right and the others on the left.
func align(rows [][]string) []string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		line := fmt.Appendf(nil, "%-*s", widths[0], row[0])
		for i, cell := range row[1:] {
			line = fmt.Appendf(line, "  %*s", widths[i+1], cell)
		}
		lines[r] = string(line)
	}
	return lines
}

// printable keeps a library's text from controlling the terminal.
func printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func formatCell(v Value) string {
	if v.Err() != nil {
		return "-"
	}
	if v.marks != Approximate {
		return v.String()
	}
	if n, whole := v.Int(); whole {
		return fmt.Sprint("~", n)
	}
	return fmt.Sprintf("~%.3g", v.Float()) // more digits would be noise
}

// formatSeconds keeps three digits.
func formatSeconds(seconds float64) string {
	if math.IsNaN(seconds) {
		return "-"
	}
	d, unit := time.Duration(seconds*1e9), time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
