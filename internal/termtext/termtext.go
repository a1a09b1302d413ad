// Package termtext lays out text for people to read on a terminal.
package termtext

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Printable quotes text that could control a terminal, and returns any other as it is.
func Printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// Gap separates columns.
const Gap = "  "

// A Column is the room that its cells are padded to.
type Column struct {
	Width int
	Right bool // cells end at its right edge, as numbers do
}

// Widen makes columns wide enough for rows.
func Widen(columns []Column, rows [][]string) {
	for _, row := range rows {
		for i, cell := range row {
			columns[i].Width = max(columns[i].Width, utf8.RuneCountInString(cell))
		}
	}
}

// Align pads each cell of row to its column, and joins them.
func Align(columns []Column, row []string) string {
	padded := make([]string, len(row))
	for i, cell := range row {
		width := columns[i].Width
		if !columns[i].Right {
			width = -width
		}
		padded[i] = fmt.Sprintf("%*s", width, cell)
	}
	return strings.Join(padded, Gap)
}

// Wrap breaks text at spaces into lines of at most width, but for longer words.
func Wrap(text string, width int) []string {
	words := strings.Split(text, " ")
	lines := []string{words[0]}
	for _, word := range words[1:] {
		last := &lines[len(lines)-1]
		if utf8.RuneCountInString(*last)+1+utf8.RuneCountInString(word) <= width {
			*last += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Seconds writes a time with three digits, and "-" for NaN.
func Seconds(seconds float64) string {
	if math.IsNaN(seconds) {
		return "-"
	}
	d, unit := time.Duration(seconds*1e9), time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
