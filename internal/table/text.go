package table

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/sdekit/sdekit/internal/termtext"
)

// A textEncoder aligns columns, and wraps the last to fit a terminal.
type textEncoder struct {
	header  []string // nil once it is written
	columns []termtext.Column
	width   int
}

// newTextEncoder takes a width of 0 for no limit.
func newTextEncoder(columns []Column, width int) *textEncoder {
	if width == 0 {
		width = math.MaxInt
	}
	e := &textEncoder{header: names(columns), width: width}
	for i, c := range columns {
		e.header[i] = termtext.Printable(c.Name)
		e.columns = append(e.columns, termtext.Column{Width: c.Width, Right: c.Number})
	}
	return e
}

func (e *textEncoder) rows(out *bytes.Buffer, rows [][]any) {
	var lines [][]string
	if e.header != nil {
		lines, e.header = append(lines, e.header), nil
	}
	for _, row := range rows {
		line := make([]string, len(row))
		for i, cell := range row {
			line[i] = textCell(cell)
		}
		lines = append(lines, line)
	}
	termtext.Widen(e.columns, lines)
	for _, line := range lines {
		if last := len(line) - 1; last == 0 || e.columns[last].Right {
			writeLine(out, termtext.Align(e.columns, line))
		} else {
			e.hang(out, termtext.Align(e.columns, line[:last])+termtext.Gap, line[last])
		}
	}
}

func textCell(cell any) string {
	switch cell := cell.(type) {
	case nil:
		return "-"
	case int:
		return Count(int64(cell))
	case int64:
		return Count(cell)
	case float64:
		return Rounded(cell)
	default:
		return termtext.Printable(fmt.Sprint(cell))
	}
}

// hang wraps text to the right of lead, or under it if that leaves too little room.
func (e *textEncoder) hang(out *bytes.Buffer, lead, text string) {
	const leastRoom, indentBelow = 30, 4
	indent := utf8.RuneCountInString(lead)
	if room := e.width - indent; room < min(leastRoom, utf8.RuneCountInString(text)) && text != "" {
		writeLine(out, lead)
		lead, indent = strings.Repeat(" ", indentBelow), indentBelow
	}
	for _, line := range termtext.Wrap(text, e.width-indent) {
		writeLine(out, lead+line)
		lead = strings.Repeat(" ", indent)
	}
}

func writeLine(out *bytes.Buffer, line string) { out.WriteString(strings.TrimRight(line, " ") + "\n") }

func (e *textEncoder) end(out *bytes.Buffer, footnotes []string) {
	if len(footnotes) > 0 {
		out.WriteByte('\n')
	}
	for i, text := range footnotes {
		e.hang(out, footnoteMark(i)+" ", termtext.Printable(text))
	}
}
