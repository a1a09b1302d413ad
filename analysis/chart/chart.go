// Package chart draws line charts as SVG.
//
// A chart is a small file with no script, style sheet or font. It brings its
// own background, so it reads the same on light and dark pages, and its series
// differ in marker as well as in colour.
package chart

import (
	"fmt"
	"io"
	"math"
)

// MaxSeries is the most series that a chart can tell apart.
const MaxSeries = len(colours) * len(dashes)

// maxMagnitude leaves room to round an axis outwards and subtract its ends.
const maxMagnitude = 1e300

// Lines is a line chart. All its text is plain text, never markup.
type Lines struct {
	Title  string
	Notes  []string // under the title; each begins a line
	X, Y   Axis
	Series []Series
}

// An Axis covers all the values on it, and chooses its own ticks.
type Axis struct {
	Label    string
	Log2     bool // each doubling is the same distance
	FromZero bool // a linear axis includes 0, even if the values do not
}

// A Series is one line through its points, in the order given. There is a gap
// at a value that has no place on its axis: NaN, an infinity, a magnitude above
// 1e300, or on a Log2 axis one that is not positive.
type Series struct {
	Name      string // its entry in the legend; none if empty
	X, Y      []float64
	Low, High []float64 // the edges of a band around the line; optional
}

// WriteSVG writes the chart. If it is malformed, nothing is written.
func (c Lines) WriteSVG(w io.Writer) error {
	if len(c.Series) > MaxSeries {
		return fmt.Errorf("chart: %d series are too many to tell apart; the limit is %d", len(c.Series), MaxSeries)
	}
	var xs, ys [][]float64
	for _, s := range c.Series {
		if n := len(s.X); len(s.Y) != n || len(s.Low) != len(s.High) || len(s.Low) != 0 && len(s.Low) != n {
			return fmt.Errorf("chart: series %q has %d X, %d Y, %d Low and %d High values", s.Name, n, len(s.Y), len(s.Low), len(s.High))
		}
		xs, ys = append(xs, s.X), append(ys, s.Y, s.Low, s.High)
	}
	_, err := w.Write(draw(c, newScale(c.X, xs), newScale(c.Y, ys)))
	return err
}

// project returns v in the units in which the axis is evenly spaced, or NaN.
func (a Axis) project(v float64) float64 {
	switch {
	case math.Abs(v) > maxMagnitude, a.Log2 && v <= 0:
		return math.NaN()
	case a.Log2:
		return math.Log2(v)
	default:
		return v
	}
}
