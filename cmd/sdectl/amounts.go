package main

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/placenames"
	"github.com/sdekit/sdekit/internal/table"
)

// amounts writes a measure's values for people in one unit, with their points in line.
type amounts struct {
	measure  profile.Measure
	whole    float64
	unit     string
	perUnit  float64
	decimals int
}

// newAmounts chooses the unit for values up to whole.
func newAmounts(m profile.Measure, whole float64) amounts {
	a := amounts{measure: m, whole: whole, unit: m.Unit, perUnit: 1}
	size := math.Abs(whole)
	switch m.Unit {
	case "s":
		for _, smaller := range []string{"ms", "µs", "ns"} {
			if size > 0 && size/a.perUnit < 1 {
				a.unit, a.perUnit = smaller, a.perUnit/1000
			}
		}
	case "By":
		a.unit = "B"
		for _, larger := range []string{"kB", "MB", "GB", "TB"} {
			if size/a.perUnit >= 10_000 {
				a.unit, a.perUnit = larger, a.perUnit*1000
			}
		}
	}
	if m.Unit == "s" || a.perUnit != 1 || size != math.Trunc(size) {
		a.decimals = int(min(max(5-math.Floor(math.Log10(size/a.perUnit)), 0), 3))
	}
	return a
}

func (a amounts) text(x float64) string {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return "-"
	case x == 0:
		return "0"
	case a.measure.Derived() || math.Abs(x) >= 1e18:
		return table.Rounded(x)
	}
	digits, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(x)/a.perUnit, 'f', a.decimals, 64), ".")
	units, _ := strconv.ParseInt(digits, 10, 64) // its size was checked
	text := strings.TrimSuffix(table.Count(units)+"."+fraction, ".")
	if x < 0 {
		return "-" + text
	}
	return text
}

func (a amounts) withUnit(x float64) string { return strings.TrimSpace(a.text(x) + " " + a.unit) }

func (a amounts) signed(x float64) string {
	if x > 0 {
		return "+" + a.text(x)
	}
	return a.text(x)
}

// share writes x as a part of the whole, which a formula's values are not.
func (a amounts) share(x float64) string {
	if a.measure.Derived() || x == 0 || a.whole == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100*x/a.whole)
}

// column is headed by a name and the unit.
func (a amounts) column(name string) table.Column {
	if a.unit != "" {
		name += " (" + a.unit + ")"
	}
	return table.Column{Name: name, Number: true}
}

// shareColumn has no heading if there are no shares.
func (a amounts) shareColumn() table.Column {
	if a.measure.Derived() {
		return table.Column{}
	}
	return table.Column{Name: "%", Number: true}
}

// wholeName labels the row of the root.
func (a amounts) wholeName() string { return "all " + cmp.Or(a.measure.Name, "values") }

func shortName(f *profile.Frame) string { return placenames.Fit(f.Name) }

func named(names ...string) []table.Column {
	columns := make([]table.Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}

// addStreamed adds a row of a table for programs, which need not be held whole.
func addStreamed(t *table.Writer, cells ...any) {
	if t.Add(cells...); t.Len()%1024 == 0 {
		_ = t.Flush() // Close returns the error
	}
}
