package chart

import (
	"strings"
	"unicode"
)

// textWidth is a generous estimate, since the reader's browser chooses the font.
func textWidth(text string, size float64) (width float64) {
	for _, r := range text {
		switch {
		case strings.ContainsRune(" .,:;'!|()fijlrt", r):
			width += 0.37
		case r >= 0x1100 || strings.ContainsRune("mwMW@%", r):
			width += 1
		case unicode.IsUpper(r):
			width += 0.76
		default:
			width += 0.62
		}
	}
	return width * size
}

// fitting returns how many bytes of text fit in width, and at least one character.
func fitting(text string, size, width float64) int {
	for i, r := range text {
		if width -= textWidth(string(r), size); width < 0 && i > 0 {
			return i
		}
	}
	return len(text)
}

// wrap breaks text into lines, between words where it can.
func wrap(text string, size, width float64) (lines []string) {
	for text = strings.Join(strings.Fields(text), " "); text != ""; {
		end := fitting(text, size, width)
		if end < len(text) {
			if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
				end = space
			}
		}
		lines, text = append(lines, text[:end]), strings.TrimPrefix(text[end:], " ")
	}
	return lines
}

// shorten cuts text that must stay on one line.
func shorten(text string, size, width float64) string {
	if textWidth(text, size) <= width {
		return text
	}
	return text[:fitting(text, size, width-size)] + "…"
}
