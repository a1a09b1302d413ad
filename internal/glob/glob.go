// Package glob matches names against patterns in which * stands for any text.
package glob

import "strings"

// Match reports whether the whole text fits the pattern.
func Match(pattern, text string) bool {
	literal, pattern, hasStar := strings.Cut(pattern, "*")
	text, matches := strings.CutPrefix(text, literal)
	if !hasStar {
		return matches && text == ""
	}
	for matches {
		if literal, pattern, hasStar = strings.Cut(pattern, "*"); !hasStar {
			return strings.HasSuffix(text, literal)
		}
		_, text, matches = strings.Cut(text, literal)
	}
	return false
}
