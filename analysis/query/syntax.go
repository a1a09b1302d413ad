package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxLength bounds an expression, in bytes.
const maxLength = 1 << 20

// A term is a word and, perhaps, an argument in parentheses.
type term struct {
	word     string // in lower case
	argument string
	bare     bool // it has no parentheses
}

// parseChains parses a list of chains of terms: "a(x).b, c". It gives none for an expression that selects all.
func parseChains(expr string) (chains [][]term, err error) {
	alternatives, err := parseList(expr)
	for _, alternative := range alternatives {
		steps, _ := split(alternative, '.')
		var chain []term
		for _, step := range steps {
			word, rest, opened := strings.Cut(step, "(")
			argument, closed := strings.CutSuffix(rest, ")")
			if word == "" || opened && !closed {
				return nil, fmt.Errorf("%q is not of the form kind or kind(...)", step)
			}
			chain = append(chain, term{strings.ToLower(strings.TrimSpace(word)), strings.TrimSpace(argument), !opened})
		}
		chains = append(chains, chain)
	}
	return chains, err
}

// parseList gives the alternatives of an expression, or none if it selects all.
func parseList(expr string) ([]string, error) {
	if len(expr) > maxLength {
		return nil, fmt.Errorf("it is longer than %d bytes", maxLength)
	}
	if expr = strings.TrimSpace(expr); expr == "" || expr == "*" {
		return nil, nil
	}
	return split(expr, ',')
}

// split cuts text at a separator outside parentheses and double quotes, and trims the pieces.
func split(text string, separator byte) (pieces []string, err error) {
	depth, start, quoted := 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return nil, errors.New(`a ")" closes nothing`)
			}
		case c == separator && depth == 0:
			pieces, start = append(pieces, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if depth > 0 || quoted {
		return nil, errors.New("a parenthesis or a quote is not closed")
	}
	return append(pieces, strings.TrimSpace(text[start:])), nil
}

// unquote removes the double quotes that protect a name's punctuation.
func unquote(name string) string {
	if len(name) >= 2 && name[0] == '"' && name[len(name)-1] == '"' {
		return name[1 : len(name)-1]
	}
	return name
}

// items returns the pieces of t's argument.
func (t term) items() ([]string, error) {
	items, err := split(t.argument, ',')
	if slices.Contains(items, "") {
		return nil, fmt.Errorf("%s(%s) has an empty item", t.word, t.argument)
	}
	return items, err
}

func syntaxError(what, expr string, err error) error {
	return fmt.Errorf("%s %.200q: %w", what, expr, err)
}
