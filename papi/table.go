package papi

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/internal/termtext"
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
			strings.Repeat("  ", len(t.Path)-1) + termtext.Printable(t.Path[len(t.Path)-1]), strconv.FormatInt(t.Visits, 10),
			termtext.Seconds(t.Inclusive), termtext.Seconds(t.Exclusive), termtext.Seconds(t.Median.Float()), termtext.Seconds(t.P99.Float()),
		}
		for _, v := range t.Events {
			if row = append(row, formatCell(v)); i == 0 {
				rows[0] = append(rows[0], termtext.Printable(v.Event()))
			}
		}
		rows, notes = append(rows, row), append(notes, t.note())
	}
	columns := slices.Repeat([]termtext.Column{{Right: true}}, len(rows[0]))
	columns[0].Right = false
	termtext.Widen(columns, rows)
	var table strings.Builder
	for i, row := range rows {
		table.WriteString(strings.TrimRight(termtext.Align(columns, row)+termtext.Gap+notes[i], " ") + "\n")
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
