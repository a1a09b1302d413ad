package papi

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/sdekit/sdekit/internal/formula"
	"github.com/sdekit/sdekit/internal/registry"
)

// A formulaParser appends the events that it meets to terms.
type formulaParser struct {
	scanner
	terms  []Name
	perf   map[string]int // the terms of perf events, which would each take a counter if repeated
	whole  string         // the present formula
	events int            // in it
}

// parse reads an event or a derived event, and returns the title of its values.
func (p *formulaParser) parse(text string) (title string, f *formula.Formula, err error) {
	p.rest, p.events, title = text, 0, text
	label := p.takeWhile(isWordRune)
	if p.skipSpace(); label != "" && p.take("=") {
		title = label
	} else {
		p.rest = text
	}
	p.skipSpace()
	p.whole = p.rest
	f, err = formula.Parse(&p.rest, p.term)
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

func (p *formulaParser) term() (int, error) {
	first := p.rest == p.whole
	name, err := p.name()
	return p.termFor(name, !first || p.rest != ""), err
}

func (p *formulaParser) termFor(name Name, isOperand bool) int {
	p.events++
	if name.Component == "perf" {
		if term, ok := p.perf[name.String()]; ok && isOperand { // only operands share, since a column may have a handler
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
func evaluate(f *formula.Formula, terms []Value) Value {
	switch {
	case f.Operator != 0:
		return calculate(f.Operator, evaluate(f.Left, terms), evaluate(f.Right, terms))
	case f.Term < 0:
		return FloatValue(f.Constant, 0)
	default:
		return terms[f.Term]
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
	result := formula.Apply(operator, x, y)
	if operator == '-' {
		b.bits = -b.bits
	}
	if (operator == '+' || operator == '-') && a.form == intForm && b.form == intForm && math.Abs(result) < 0x1.fp62 {
		return IntValue(int64(a.bits+b.bits), 0)
	}
	return FloatValue(result, 0)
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
