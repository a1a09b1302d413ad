// Package formula parses the arithmetic of derived events and derived metrics.
// Operators have spaces around them, since names may hold any of them.
package formula

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// maxSize limits the operands and parentheses of a formula, and so its depth.
const maxSize = 1000

// A Formula is a tree of arithmetic over numbered terms.
type Formula struct {
	Operator    byte // '+', '-', '*' or '/'; 0 for a leaf
	Left, Right *Formula
	Term        int // of a leaf, or -1 for a constant
	Constant    float64
}

// Parse takes a formula from the start of *text, and leaves the rest there.
// At an operand that is no number it calls term, which takes that from *text.
func Parse(text *string, term func() (int, error)) (*Formula, error) {
	p := parser{rest: text, term: term}
	return p.operation(0)
}

type parser struct {
	rest *string
	term func() (int, error)
	size int
}

var precedence = [...]string{"+-", "*/"}

func skipSpace(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }

// take skips spaces, and the token if it follows them.
func (p *parser) take(token string) (found bool) {
	*p.rest, found = strings.CutPrefix(skipSpace(*p.rest), token)
	return found
}

func (p *parser) operation(level int) (*Formula, error) {
	if level == len(precedence) {
		return p.operand()
	}
	left, err := p.operation(level + 1)
	for err == nil {
		ahead := skipSpace(*p.rest)
		if ahead == *p.rest || ahead == "" || !strings.Contains(precedence[level], ahead[:1]) {
			break
		}
		left = &Formula{Operator: ahead[0], Left: left}
		if *p.rest = skipSpace(ahead[1:]); *p.rest == ahead[1:] {
			return nil, fmt.Errorf("%c needs a space and an operand after it", left.Operator)
		}
		left.Right, err = p.operation(level + 1)
	}
	return left, err
}

func (p *parser) operand() (*Formula, error) {
	if p.size++; p.size > maxSize {
		return nil, fmt.Errorf("it has more than %d operands and parentheses", maxSize)
	}
	if p.take("(") {
		inner, err := p.operation(0)
		if err == nil && !p.take(")") {
			err = errors.New("a ) is missing")
		}
		return inner, err
	}
	word := *p.rest
	if end := strings.IndexFunc(word, EndsOperand); end >= 0 {
		word = word[:end]
	}
	if word != "" && strings.ContainsAny(word[:1], "-.0123456789") {
		if x, err := strconv.ParseFloat(word, 64); err == nil && !math.IsInf(x, 0) {
			*p.rest = (*p.rest)[len(word):]
			return &Formula{Term: -1, Constant: x}, nil
		}
	}
	term, err := p.term()
	return &Formula{Term: term}, err
}

// EndsOperand reports whether r can follow an operand.
func EndsOperand(r rune) bool { return unicode.IsSpace(r) || r == ')' }

// Apply returns the result of an operator.
func Apply(operator byte, x, y float64) float64 {
	switch operator {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	default:
		return x / y
	}
}
