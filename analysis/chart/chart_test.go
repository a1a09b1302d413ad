package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type picture struct {
	Height float64  `xml:"height,attr"`
	Title  string   `xml:"title"`
	Texts  []string `xml:"text"`
	Lines  []figure `xml:"polyline"`
	Bands  []figure `xml:"polygon"`
}

type figure struct {
	Points string `xml:"points,attr"`
}

func (f figure) points(t rapid.TB) (points []point) {
	for pair := range strings.FieldsSeq(f.Points) {
		var p point
		if _, err := fmt.Sscanf(pair, "%g,%g", &p.x, &p.y); err != nil {
			t.Fatal(err)
		}
		points = append(points, p)
	}
	return points
}

func render(t rapid.TB, c Lines) (p picture) {
	var svg bytes.Buffer
	if err := c.WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(svg.Bytes(), &p); err != nil {
		t.Fatalf("%v in %s", err, &svg)
	}
	return p
}

func TestTicks(t *testing.T) {
	for _, test := range []struct {
		axis   Axis
		values []float64
		want   string
	}{
		{Axis{}, []float64{0.1, 0.7}, "0.1 0.2 0.3 0.4 0.5 0.6 0.7"},
		{Axis{}, []float64{-12, 31}, "-20 -10 0 10 20 30 40"},
		{Axis{FromZero: true}, []float64{2.2e6}, "0 500k 1M 1.5M 2M 2.5M"},
		{Axis{}, []float64{0, 3e-9}, "0 5e-10 1e-09 1.5e-09 2e-09 2.5e-09 3e-09"},
		{Axis{}, []float64{4}, "2 3 4 5 6"},
		{Axis{}, []float64{math.NaN()}, "0 0.2 0.4 0.6 0.8 1"},
		{Axis{Log2: true}, []float64{0, 0.5, 24}, "0.5 1 2 4 8 16 32"},
		{Axis{Log2: true}, []float64{1, 1 << 24}, "1 8 64 512 4096 32768 262144 2^21 2^24"},
	} {
		var labels []string
		for _, tick := range newScale(test.axis, [][]float64{test.values}).ticks {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, " "); got != test.want {
			t.Errorf("%v on %+v: got %s, want %s", test.values, test.axis, got, test.want)
		}
	}
}

func TestGeometryAndGaps(t *testing.T) {
	nan := math.NaN()
	p := render(t, Lines{X: Axis{Log2: true}, Series: []Series{{
		X: []float64{1, 2, 4, 8, 16}, Y: []float64{0, 5, 10, nan, 5},
		Low: []float64{0, nan, 9, 4, 4}, High: []float64{1, 6, 10, 6, 6},
	}}})
	if len(p.Lines) != 2 || len(p.Bands) != 2 || len(p.Bands[1].points(t)) != 6 {
		t.Fatalf("got %+v, want a line and a band in two parts each", p)
	}
	line := p.Lines[0].points(t)
	if math.Abs(line[0].x+line[2].x-2*line[1].x) > 0.2 || line[0].y-line[1].y != plotHeight/2 || line[0].y-line[2].y != plotHeight {
		t.Errorf("%v is not a straight line from the bottom to the top", line)
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `</text><b a="1">%s & 'é'`
	p := render(t, Lines{Title: text, Notes: []string{text}, X: Axis{Label: text}, Y: Axis{Label: text}, Series: []Series{{Name: text}}})
	if kept := slices.DeleteFunc(p.Texts, func(s string) bool { return s != text }); p.Title != text || len(kept) != 5 {
		t.Errorf("the title is %q, and %d of 5 texts were kept", p.Title, len(kept))
	}
}

func TestLongTextWraps(t *testing.T) {
	if got := wrap("aaa  bbb\nc dddddddddddd", 10, 50); !slices.Equal(got, []string{"aaa bbb", "c", "dddddddd", "dddd"}) {
		t.Errorf("got %q", got)
	}
}

func TestMalformedChartsAreRefused(t *testing.T) {
	one := []float64{1}
	for _, series := range [][]Series{{{X: one}}, {{X: one, Y: one, Low: one}}, {{Low: one, High: one}}, make([]Series, MaxSeries+1)} {
		var svg bytes.Buffer
		if err := (Lines{Series: series}).WriteSVG(&svg); err == nil || svg.Len() > 0 {
			t.Errorf("%v: wrote %d bytes, with error %v", series, svg.Len(), err)
		}
	}
}

func TestAnyValuesStayInThePicture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(-1), 5e-324, 1e300, 1, 1 + 1e-15, 1 + 1e-11}))
		n := rapid.IntRange(0, 4).Draw(t, "points")
		list, axis := rapid.SliceOfN(value, n, n), rapid.Make[Axis]()
		p := render(t, Lines{Title: rapid.String().Draw(t, "title") + "\xff\x00", X: axis.Draw(t, "x axis"), Y: axis.Draw(t, "y axis"),
			Series: []Series{{X: list.Draw(t, "x"), Y: list.Draw(t, "y"), Low: list.Draw(t, "low"), High: list.Draw(t, "high")}}})
		for _, f := range append(p.Lines, p.Bands...) {
			for _, at := range f.points(t) {
				if inside := at.x > 0 && at.x < width && at.y > 0 && at.y < p.Height; !inside {
					t.Fatalf("%v is outside", at)
				}
			}
		}
	})
}

func BenchmarkWriteSVG(b *testing.B) {
	for _, n := range []int{10, 100_000} {
		var s Series
		for i := range n {
			s.X, s.Y = append(s.X, float64(i)), append(s.Y, math.Sin(float64(i)))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := (Lines{Series: []Series{s}}).WriteSVG(io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
