package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// A jsonEncoder writes an array with an object on each line. Commas lead, so
// that every flush ends with a whole line.
type jsonEncoder struct {
	keys  []string
	begun bool
}

func (e *jsonEncoder) rows(out *bytes.Buffer, rows [][]any) {
	for _, row := range rows {
		members := make([]string, len(row))
		for i, cell := range row {
			members[i] = jsonValue(e.keys[i]) + ":" + jsonValue(cell)
		}
		lead := ","
		if !e.begun {
			lead, e.begun = "[", true
		}
		fmt.Fprintf(out, "%s{%s}\n", lead, strings.Join(members, ","))
	}
}

// jsonValue also escapes the control characters that JSON allows, such as U+009B.
func jsonValue(cell any) string {
	encoded, err := json.Marshal(cell)
	if err != nil {
		panic("table: " + err.Error())
	}
	var text strings.Builder
	for _, r := range string(encoded) {
		if unicode.IsPrint(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}

func (e *jsonEncoder) end(out *bytes.Buffer, _ []string) {
	if !e.begun {
		out.WriteByte('[')
	}
	out.WriteString("]\n")
}
