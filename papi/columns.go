package papi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sdekit/sdekit/internal/formula"
)

// A column is one value that was asked for: a term, or a formula over some.
type column struct {
	formula *formula.Formula
	origin  *origin
}

// stamp tells a value what it is a value of.
func (c *column) stamp(v *Value) {
	if v.form == invalidForm {
		v.origin = &origin{c.origin.event, c.origin.scope, v.Err()}
	} else if v.origin != c.origin { // a buffer that is used again has it already
		v.origin = c.origin
	}
}

func (c *column) evaluate(terms []Value) Value {
	v := evaluate(c.formula, terms)
	c.stamp(&v)
	return v
}

// term returns the column's term, if it is one alone.
func (c *column) term() (int, bool) { return c.formula.Term, c.formula.Operator == 0 }

// parseColumns parses lists of events into what to report, and the terms to read for it.
func parseColumns(scope Scope, lists []string) ([]column, []Name, error) {
	var columns []column
	var parser formulaParser
	for _, list := range lists {
		for _, text := range SplitList(list) {
			title, f, err := parser.parse(text)
			if errors.Is(err, errNoComponent) && title == text && len(parser.terms) > 0 && len(text) < maxSuggestedBytes {
				return nil, nil, &EventError{Event: text, Err: ErrUnknownEvent, Reason: err.Error(), Remedy: suggest(text)}
			}
			if err != nil {
				return nil, nil, badName(text, err)
			}
			columns = append(columns, column{f, &origin{event: title, scope: scope}})
		}
	}
	return columns, parser.terms, nil
}

// findColumn returns the first column that has this title, or is this event in another spelling.
func findColumn(columns []column, terms []Name, event string) (int, error) {
	if i := slices.IndexFunc(columns, func(c column) bool { return c.origin.event == event }); i >= 0 {
		return i, nil
	}
	if wanted, err := ParseName(event); err == nil {
		for i := range columns {
			if term, alone := columns[i].term(); alone && terms[term].sameEvent(wanted) {
				return i, nil
			}
		}
	}
	return 0, &EventError{Event: fmt.Sprintf("%.200s", event), Err: ErrUnknownEvent, Reason: "it is not in the event set"}
}
