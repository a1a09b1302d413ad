package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/internal/termtext"
)

type csvEncoder struct {
	header     []string // nil once it is written
	toTerminal bool
}

func (e *csvEncoder) rows(out *bytes.Buffer, rows [][]any) {
	var records [][]string
	if e.header != nil {
		for i, name := range e.header {
			e.header[i] = e.text(name)
		}
		records, e.header = append(records, e.header), nil
	}
	for _, row := range rows {
		record := make([]string, len(row))
		for i, cell := range row {
			record[i] = e.cell(cell)
		}
		records = append(records, record)
	}
	_ = csv.NewWriter(out).WriteAll(records) // a buffer cannot fail
}

func (e *csvEncoder) cell(cell any) string {
	switch cell := cell.(type) {
	case nil:
		return ""
	case string:
		return e.text(cell)
	case float64:
		return strconv.FormatFloat(cell, 'f', -1, 64)
	default:
		return fmt.Sprint(cell)
	}
}

// text puts an apostrophe before what a spreadsheet would take for a formula.
// Some skip white space first.
func (e *csvEncoder) text(text string) string {
	if e.toTerminal {
		text = termtext.Printable(text)
	}
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

func (*csvEncoder) end(*bytes.Buffer, []string) {}
