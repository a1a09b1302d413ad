package chart

import (
	"iter"
	"math"
	"slices"
	"strconv"
)

// The colours are those of Okabe and Ito's palette for colour-blind readers that show well on white.
var colours = [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"}

// A shape is a path that begins at the marker's centre. Each goes with one colour.
var shapes = [len(colours)]string{
	"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", // circle
	"m-3-3h6v6h-6z",                     // square
	"m0-4 4 7h-8z",                      // triangle
	"m0-4 4 4-4 4-4-4z",                 // diamond
	"m0 4 4-7h-8z",                      // triangle, point down
	"m-3-3 6 6m0-6-6 6",                 // cross
}

// Dashes tell series apart once the colours have run out.
var dashes = [...]string{"none", "7 3", "2 3"}

// maxMarkers keeps a dense line from turning into a row of markers.
const maxMarkers = 40

type style struct{ colour, shape, dash string }

func styleOf(series int) style {
	i := series % len(colours)
	return style{colours[i], shapes[i], dashes[series/len(colours)]}
}

type point struct{ x, y float64 }

func positions(xs, ys []float64, x, y scale) []point {
	points := make([]point, len(ys))
	for i := range points {
		points[i] = point{x.position(xs[i]), y.position(ys[i])}
	}
	return points
}

// stretches yields the bounds of each run of indices that every list can draw.
func stretches(lists ...[]point) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		n, start := len(lists[0]), 0
		for i := 0; i <= n; i++ {
			if i < n && !slices.ContainsFunc(lists, func(l []point) bool { return math.IsNaN(l[i].x + l[i].y) }) {
				continue
			}
			if i > start && !yield(start, i) {
				return
			}
			start = i + 1
		}
	}
}

func (c *canvas) band(s Series, st style, x, y scale) {
	low, high := positions(s.X, s.Low, x, y), positions(s.X, s.High, x, y)
	for start, end := range stretches(low, high) {
		slices.Reverse(high[start:end])
		// The outline shows the spread of a lone point, which has no area.
		c.printf(`<polygon fill="%s" stroke="%[1]s" opacity=".2" points="`, st.colour)
		c.coordinates(low[start:end])
		c.coordinates(high[start:end])
		c.printf("\"/>\n")
	}
}

func (c *canvas) line(s Series, st style, x, y scale) {
	points := positions(s.X, s.Y, x, y)
	every := (len(points) + maxMarkers - 1) / maxMarkers
	var marked []point
	for start, end := range stretches(points) {
		c.stroke(st, points[start:end])
		for i := start; i < end; i++ {
			if i%every == 0 || end-start == 1 { // a lone point has no line to show it
				marked = append(marked, points[i])
			}
		}
	}
	c.markers(st, marked)
}

func (c *canvas) stroke(st style, points []point) {
	c.printf(`<polyline fill="none" stroke="%s" stroke-width="2" stroke-linejoin="round" stroke-dasharray="%s" points="`, st.colour, st.dash)
	c.coordinates(points)
	c.printf("\"/>\n")
}

// markers are hollow, so that series with the same values all show.
func (c *canvas) markers(st style, points []point) {
	c.printf(`<path fill="none" stroke="%s" stroke-width="1.5" d="`, st.colour)
	for _, p := range points {
		c.printf("M%.1f %.1f%s", p.x, p.y, st.shape)
	}
	c.printf("\"/>\n")
}

func (c *canvas) coordinates(points []point) {
	for _, p := range points {
		b := strconv.AppendFloat(c.AvailableBuffer(), math.Round(p.x*10)/10, 'f', -1, 64)
		b = strconv.AppendFloat(append(b, ','), math.Round(p.y*10)/10, 'f', -1, 64)
		c.Write(append(b, ' '))
	}
}
