package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
)

// Sizes, in pixels.
const (
	width      = 720
	plotHeight = 260
	margin     = 16
	fontSize   = 12
	titleSize  = 16
	lineHeight = 18
	gap        = 8
	textRoom   = width - 2*margin
)

const (
	paper = "#fff"
	ink   = "#1f2328"
	faint = "#59636e"
	grid  = "#e4e7eb"
)

// A canvas is filled from the top down, so that no part can cover another.
type canvas struct {
	bytes.Buffer
	bottom float64 // of what has been drawn
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

func (c *canvas) escape(text string) { _ = xml.EscapeText(c, []byte(text)) } // a Buffer does not fail

func (c *canvas) text(x, y float64, attributes, text string) {
	c.printf(`<text x="%.1f" y="%.1f"%s>`, x, y, attributes)
	c.escape(text)
	c.printf("</text>\n")
}

func draw(chart Lines, x, y scale) []byte {
	body := &canvas{bottom: gap}
	body.paragraph(chart.Title, titleSize, fmt.Sprintf(` font-size="%d" font-weight="600"`, titleSize))
	for _, note := range chart.Notes {
		body.paragraph(note, fontSize, ` fill="`+faint+`"`)
	}
	body.legend(chart.Series)

	x.from, x.to = margin+lineHeight+max(y.widestLabel()+gap, x.widestLabel()/2), width-margin-x.widestLabel()/2
	y.to = body.bottom + lineHeight
	y.from = y.to + plotHeight
	body.axes(x, y)
	for i, s := range chart.Series {
		body.band(s, styleOf(i), x, y)
	}
	for i, s := range chart.Series {
		body.line(s, styleOf(i), x, y)
	}

	var page canvas
	height := math.Ceil(body.bottom + margin)
	page.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%g" viewBox="0 0 %[1]d %[2]g" role="img"`, width, height)
	page.printf(` font-family="Helvetica,Arial,sans-serif" font-size="%d" fill="%s">`+"\n<title>", fontSize, ink)
	page.escape(chart.Title)
	page.printf("</title>\n"+`<rect width="%d" height="%g" rx="6" fill="%s"/>`+"\n%s</svg>\n", width, height, paper, body.Bytes())
	return page.Bytes()
}

func (c *canvas) paragraph(text string, size float64, attributes string) {
	for _, line := range wrap(text, size, textRoom) {
		c.bottom += size * lineHeight / fontSize
		c.text(margin, c.bottom, attributes, line)
	}
}

func (c *canvas) legend(series []Series) {
	const sample = 28 // the length of the piece of line before a name
	left := math.Inf(1)
	for i, s := range series {
		if s.Name == "" {
			continue
		}
		name := shorten(s.Name, fontSize, textRoom-sample-gap)
		room := sample + gap + textWidth(name, fontSize)
		if left+room > width-margin {
			left, c.bottom = margin, c.bottom+lineHeight+gap/2
		}
		middle := c.bottom - fontSize/3
		c.stroke(styleOf(i), []point{{left, middle}, {left + sample, middle}})
		c.markers(styleOf(i), []point{{left + sample/2, middle}})
		c.text(left+sample+gap, c.bottom, "", name)
		left += room + 2*gap
	}
}

func (c *canvas) axes(x, y scale) {
	const centred = ` text-anchor="middle"`
	c.printf(`<path stroke="%s" d="`, grid)
	for _, t := range x.ticks {
		c.printf("M%.1f %.1fV%.1f", x.place(t.at), y.from, y.to)
	}
	for _, t := range y.ticks {
		c.printf("M%.1f %.1fH%.1f", x.from, y.place(t.at), x.to)
	}
	c.printf(`"/>`+"\n"+`<path fill="none" stroke="%s" d="M%.1f %.1fV%.1fH%.1f"/>`+"\n", faint, x.from, y.to, y.from, x.to)

	spacing := (x.to - x.from) / float64(len(x.ticks)-1)
	every := int(math.Ceil((x.widestLabel() + gap) / spacing)) // so that long labels do not touch
	for i := 0; i < len(x.ticks); i += every {
		c.text(x.place(x.ticks[i].at), y.from+lineHeight, centred, x.ticks[i].label)
	}
	for _, t := range y.ticks {
		c.text(x.from-gap, y.place(t.at)+fontSize/3, ` text-anchor="end"`, t.label)
	}
	c.bottom = y.from + 2*lineHeight + gap/2
	c.text((x.from+x.to)/2, c.bottom, centred, shorten(x.Label, fontSize, x.to-x.from))
	c.text(-(y.from+y.to)/2, margin+gap, centred+` transform="rotate(-90)"`, shorten(y.Label, fontSize, plotHeight+2*lineHeight))
}
