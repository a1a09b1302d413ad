package papi

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/sdekit/sdekit/internal/registry"
)

// maxFormulaSize limits the operands and parentheses of a derived event, and so its depth.
const maxFormulaSize = 1000

// A formula is a tree of arithmetic over an event set's terms.
type formula struct {
	operator    byte // '+', '-', '*' or '/'; 0 for a leaf
	left, right *formula
	term        int // of a leaf that is an event, or -1 for a constant
	constant    Value
}

// A formulaParser appends the events that it meets to terms.
type formulaParser struct {
	scanner
	terms        []Name
	perf         map[string]int // the terms of perf events, which would each take a counter if repeated
	size, events int            // of the present formula
}

// parse reads an event or a derived event, and returns the title of its values.
func (p *formulaParser) parse(text string) (title string, f *formula, err error) {
	p.rest, p.size, p.events, title = text, 0, 0, text
	label := p.takeWhile(isWordRune)
	if p.skipSpace(); label != "" && p.take("=") {
		title = label
	} else {
		p.rest = text
	}
	f, err = p.operation(0)
	switch {
	case err != nil:
	case p.rest != "":
		err = p.unexpected()
	case p.events == 0:
		err = errors.New("it names no event")
	}
	if err != nil && !strings.Contains(text, " ") && (title != text || strings.Count(text, ":::")+strings.Count(text, presetPrefix) > 1) {
		err = fmt.Errorf("%w; operators need spaces around them", err)
	}
	return title, f, err
}

var precedence = [...]string{"+-", "*/"}

func (p *formulaParser) operation(level int) (*formula, error) {
	if level == len(precedence) {
		return p.operand()
	}
	left, err := p.operation(level + 1)
	for err == nil {
		ahead := p.scanner
		if !ahead.skipSpace() || ahead.rest == "" || !strings.Contains(precedence[level], ahead.rest[:1]) {
			break
		}
		left = &formula{operator: ahead.takeBytes(1)[0], left: left}
		if !ahead.skipSpace() {
			return nil, fmt.Errorf("%c needs a space and an operand after it", left.operator)
		}
		p.scanner = ahead
		left.right, err = p.operation(level + 1)
	}
	return left, err
}

func (p *formulaParser) operand() (*formula, error) {
	if p.size++; p.size > maxFormulaSize {
		return nil, fmt.Errorf("it has more than %d operands and parentheses", maxFormulaSize)
	}
	if p.skipSpace(); p.take("(") {
		inner, err := p.operation(0)
		if p.skipSpace(); err == nil && !p.take(")") {
			err = errors.New("a ) is missing")
		}
		return inner, err
	}
	ahead := p.scanner
	word := ahead.takeWhile(func(r rune) bool { return !unicode.IsSpace(r) && r != ')' })
	if word != "" && strings.ContainsAny(word[:1], "-.0123456789") {
		if x, err := strconv.ParseFloat(word, 64); err == nil && !math.IsInf(x, 0) {
			p.scanner = ahead
			return &formula{term: -1, constant: FloatValue(x, 0)}, nil
		}
	}
	name, err := p.name()
	return &formula{term: p.termFor(name)}, err
}

func (p *formulaParser) termFor(name Name) int {
	p.events++
	if name.Component == "perf" {
		if term, ok := p.perf[name.String()]; ok && (p.size > 1 || p.rest != "") { // only operands share, since a column may have a handler
			return term
		}
		if p.perf == nil {
			p.perf = map[string]int{}
		}
		p.perf[name.String()] = len(p.terms)
	}
	p.terms = append(p.terms, name)
	return len(p.terms) - 1
}

var errDivisionByZero = fmt.Errorf("%w: division by zero", ErrNoValue)

// evaluate gives constants no kind.
func (f *formula) evaluate(terms []Value) Value {
	switch {
	case f.operator != 0:
		return calculate(f.operator, f.left.evaluate(terms), f.right.evaluate(terms))
	case f.term < 0:
		return f.constant
	default:
		return terms[f.term]
	}
}

func calculate(operator byte, a, b Value) Value {
	switch {
	case a.form == invalidForm:
		return a
	case b.form == invalidForm:
		return b
	case operator == '/' && b.Float() == 0:
		return InvalidValue(errDivisionByZero)
	}
	result := arithmetic(operator, a, b)
	if math.IsNaN(result.Float()) {
		return InvalidValue(fmt.Errorf("%w: the result is not a number", ErrNoValue))
	}
	result.marks, result.uncovered = a.marks|b.marks, max(a.uncovered, b.uncovered)
	// A result is cumulative if its values over two intervals add up to that over both.
	scaled := operator == '*' && (a.kind == 0 || b.kind == 0) || operator == '/' && b.kind == 0
	switch {
	case scaled:
		result.kind = max(a.kind, b.kind)
	case a.kind == b.kind && (a.kind == 0 || a.kind == Cumulative && (operator == '+' || operator == '-')):
		result.kind = a.kind
	default:
		result.kind = Instant
	}
	return result
}

func arithmetic(operator byte, a, b Value) Value {
	x, y := a.Float(), b.Float()
	switch operator {
	case '*':
		return FloatValue(x*y, 0)
	case '/':
		return FloatValue(x/y, 0)
	case '-':
		y, b.bits = -y, -b.bits
	}
	if a.form == intForm && b.form == intForm && math.Abs(x+y) < 0x1.fp62 {
		return IntValue(int64(a.bits+b.bits), 0)
	}
	return FloatValue(x+y, 0)
}

// accumulate adds a cumulative value to a total, and lets any other replace it.
// A total is incomplete after an interval with no value, and invalid after one that failed.
func accumulate(total, v Value) Value {
	switch {
	case total == (Value{}), v.form != invalidForm && v.kind != Cumulative:
		return v
	case total.form != invalidForm && total.kind != Cumulative && v.form == invalidForm:
		return v
	case errors.Is(total.Err(), registry.ErrUndeclared):
		return v // there was nothing to miss
	case errors.Is(total.Err(), ErrNoValue):
		return markIncomplete(v)
	case errors.Is(v.Err(), ErrNoValue):
		return markIncomplete(total)
	}
	if total.form != invalidForm {
		total.kind = Cumulative
	}
	sum := calculate('+', total, v)
	if sum.form != invalidForm {
		sum.origin = v.origin
	}
	return sum
}

func markIncomplete(v Value) Value {
	if v.form == invalidForm {
		return v
	}
	return v.WithMarks(Incomplete)
}
