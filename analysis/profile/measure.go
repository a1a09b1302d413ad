package profile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sdekit/sdekit/internal/formula"
)

// A Measure is what a view shows: a metric of one shape, or a formula over some.
// A formula is evaluated after summing, so a ratio is a ratio of totals.
type Measure struct {
	Metric  // a formula has no unit
	terms   []int
	formula *formula.Formula // nil for a metric
}

// Measure takes a name as [Shape.Metric] does, or a formula such as
// "ipc=instructions / cycles", whose operators have spaces around them.
func (s *Shape) Measure(text string) (Measure, error) {
	metric, err := s.Metric(text)
	if err == nil {
		return Measure{Metric: s.Metrics[metric], terms: []int{metric}}, nil
	}
	if !strings.ContainsAny(text, "+-*/=") {
		return Measure{}, err
	}
	rest := strings.TrimSpace(text)
	m := Measure{Metric: Metric{Name: rest}}
	if label, after, found := strings.Cut(rest, "="); found && !strings.ContainsAny(strings.TrimSpace(label), " :/({") {
		m.Name, rest = strings.TrimSpace(label), after
	}
	m.formula, err = formula.Parse(&rest, func() (int, error) {
		metric, err := s.takeMetric(&rest)
		if !slices.Contains(m.terms, metric) {
			m.terms = append(m.terms, metric)
		}
		return slices.Index(m.terms, metric), err
	})
	switch {
	case err != nil:
	case rest != "":
		err = fmt.Errorf("unexpected %.40q", rest)
	case len(m.terms) == 0:
		err = errors.New("it names no metric")
	default:
		return m, nil
	}
	return Measure{}, fmt.Errorf("formula %.80q (operators need spaces around them): %w", text, err)
}

// takeMetric takes the longest name that begins the text, since names may have spaces and parentheses.
func (s *Shape) takeMetric(text *string) (int, error) {
	length := strings.IndexFunc(*text+" ", formula.EndsOperand)
	for _, m := range s.Metrics {
		if n := len(m.Name); n > length && n <= len(*text) && strings.EqualFold(m.Name, (*text)[:n]) {
			if next, size := utf8.DecodeRuneInString((*text)[n:]); size == 0 || formula.EndsOperand(next) {
				length = n
			}
		}
	}
	if length == 0 {
		return 0, errors.New("an operand is missing")
	}
	name := (*text)[:length]
	*text = (*text)[length:]
	return s.Metric(name)
}

// Index returns the index of the metric, or false if m is a formula.
func (m Measure) Index() (int, bool) { return m.terms[0], m.formula == nil }

// Derived reports whether m is a formula, whose values need not add up.
func (m Measure) Derived() bool { return m.formula != nil }

// combine takes equally long values of each term. Where a formula divides by zero it gives NaN.
func (m Measure) combine(terms [][]float64) []float64 {
	if m.formula == nil {
		return terms[0]
	}
	values := make([]float64, len(terms[0]))
	for i := range values {
		values[i] = evaluate(m.formula, terms, i)
	}
	return values
}

func evaluate(f *formula.Formula, terms [][]float64, i int) float64 {
	switch {
	case f.Operator != 0:
		if x := formula.Apply(f.Operator, evaluate(f.Left, terms, i), evaluate(f.Right, terms, i)); !math.IsInf(x, 0) {
			return x
		}
		return math.NaN()
	case f.Term < 0:
		return f.Constant
	default:
		return terms[f.Term][i]
	}
}

// MeasureOf returns the measure of a metric's index.
func (s *Shape) MeasureOf(metric int) Measure {
	return Measure{Metric: s.Metrics[metric], terms: []int{metric}}
}
