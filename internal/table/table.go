// Package table writes rows as aligned text, CSV or JSON. Text in a cell stays
// text: it neither controls a terminal nor becomes a spreadsheet's formula.
package table

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
)

// A Column describes one cell of every row.
type Column struct {
	Name   string
	Only   Audience // both, if it is not set
	Number bool     // in text, it is aligned to the right
	Width  int      // in text, its least width, which keeps later flushes in line
}

// An Audience is those who read a format.
type Audience uint8

// People read [Text], and programs read [CSV] and [JSON].
const (
	People Audience = iota + 1
	Programs
)

// Shown is a cell that is Value to programs and Text to people.
type Shown struct {
	Value any
	Text  string
}

// An encoder writes rows that hold only its audience's cells.
type encoder interface {
	rows(out *bytes.Buffer, rows [][]any)
	end(out *bytes.Buffer, footnotes []string)
}

// A Writer writes one table.
type Writer struct {
	out       io.Writer
	encoder   encoder
	audience  Audience
	columns   []Column
	pending   [][]any
	length    int
	footnotes []string
	err       error
}

// NewWriter returns a table that writes nothing before Flush or Close.
func NewWriter(out io.Writer, format Format, columns ...Column) *Writer {
	w := &Writer{out: out, audience: Programs, columns: columns}
	if format == Text {
		w.audience = People
	}
	visible := slices.DeleteFunc(slices.Clone(columns), w.hides)
	switch format {
	case Text:
		w.encoder = newTextEncoder(visible, terminalWidth(out))
	case CSV:
		w.encoder = &csvEncoder{header: names(visible), toTerminal: isDevice(out)}
	case JSON:
		w.encoder = &jsonEncoder{keys: names(visible)}
	}
	return w
}

func (w *Writer) hides(c Column) bool { return c.Only != 0 && c.Only != w.audience }

func names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// Add adds a row, with a cell for every column of either audience. A cell is a
// string, bool, int, int64, float64 or [Shown]. One that is nil, NaN or infinite
// is unknown: "-" in text, empty in CSV and null in JSON.
func (w *Writer) Add(cells ...any) {
	if len(cells) != len(w.columns) {
		panic(fmt.Sprintf("table: %d cells for %d columns", len(cells), len(w.columns)))
	}
	var row []any
	for i, cell := range cells {
		if !w.hides(w.columns[i]) {
			row = append(row, w.resolve(cell))
		}
	}
	w.pending = append(w.pending, row)
	w.length++
}

// Len returns how many rows have been added.
func (w *Writer) Len() int { return w.length }

func (w *Writer) resolve(cell any) any {
	if shown, ok := cell.(Shown); ok {
		if w.audience == People {
			return shown.Text
		}
		cell = shown.Value
	}
	if x, ok := cell.(float64); ok && (math.IsNaN(x) || math.IsInf(x, 0)) {
		return nil
	}
	return cell
}

// Footnote puts text under the table for people, once however often it is
// given, and returns the mark that refers to it.
func (w *Writer) Footnote(text string) (mark string) {
	if !slices.Contains(w.footnotes, text) {
		w.footnotes = append(w.footnotes, text)
	}
	return footnoteMark(slices.Index(w.footnotes, text))
}

func footnoteMark(index int) string { return fmt.Sprintf("[%d]", index+1) }

// Flush writes the rows so far. After an error nothing more is written.
func (w *Writer) Flush() error {
	var out bytes.Buffer
	w.encoder.rows(&out, w.pending)
	w.pending = nil
	return w.write(&out)
}

// Close writes the rest of the table. It does not close the destination.
func (w *Writer) Close() error {
	if err := w.Flush(); err != nil {
		return err
	}
	var out bytes.Buffer
	w.encoder.end(&out, w.footnotes)
	return w.write(&out)
}

func (w *Writer) write(out *bytes.Buffer) error {
	if w.err == nil {
		_, w.err = out.WriteTo(w.out)
	}
	return w.err
}
