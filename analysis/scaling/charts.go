package scaling

import (
	"fmt"
	"math"
	"slices"

	"github.com/sdekit/sdekit/analysis/chart"
	"github.com/sdekit/sdekit/analysis/profile"
)

var processors = chart.Axis{Label: "processors", Log2: true}

// Charts draws the speedup, efficiency and overhead of some nodes at the largest size, by those names.
func (s *Study) Charts(nodes []profile.Node) map[string]chart.Lines {
	last := s.Setups[len(s.Setups)-1]
	fewest := s.Setups[last.base].Procs
	notes := []string{fmt.Sprintf("%s scaling of %s, against the smallest run (%d)", [...]string{"Strong", "Weak"}[s.Mode], s.Measure.Name, fewest)}
	if last.Size != 0 {
		notes[0] += fmt.Sprintf(", at size %g", last.Size)
	}
	line := func(name string, y func(setup int) float64) chart.Series {
		series := chart.Series{Name: name}
		for i := last.base; i < len(s.Setups); i++ {
			series.X, series.Y = append(series.X, float64(s.Setups[i].Procs)), append(series.Y, y(i))
		}
		return series
	}
	draw := func(title string, y chart.Axis, of func(Point) float64) chart.Lines {
		c := chart.Lines{Title: title, Notes: notes, X: processors, Y: y}
		for _, n := range nodes {
			c.Series = append(c.Series, line(s.Tree.Frame(n).Name, func(i int) float64 { return of(s.At(n, i)) }))
		}
		return c
	}
	speedup := draw("Speedup", chart.Axis{Label: "speedup", Log2: true}, func(p Point) float64 { return p.Speedup })
	speedup.Series = append(speedup.Series, line("ideal", func(i int) float64 { return float64(s.Setups[i].Procs) / float64(fewest) }))
	overhead := chart.Axis{Label: "overhead", FromZero: true}
	if s.Measure.Unit != "" {
		overhead.Label += " (" + s.Measure.Unit + ")"
	}
	return map[string]chart.Lines{
		"speedup":    speedup,
		"efficiency": draw("Efficiency", chart.Axis{Label: "efficiency", FromZero: true}, func(p Point) float64 { return p.Efficiency }),
		"overhead":   draw("Overhead, summed over processors", overhead, func(p Point) float64 { return p.Overhead }),
	}
}

// IsoefficiencyChart draws what [Study.Isoefficiency] returned for an efficiency.
func IsoefficiencyChart(efficiency float64, needs []Need) chart.Lines {
	c := chart.Lines{Title: fmt.Sprintf("Size for an efficiency of %.4g%%", 100*efficiency), X: processors, Y: chart.Axis{Label: "size", Log2: true}}
	for bound, name := range []string{About: "size", AtMost: "at most this", Above: "above this"} {
		series := chart.Series{Name: name}
		for _, need := range needs {
			if need.Bound != Bound(bound) {
				need.Size = math.NaN()
			}
			series.X, series.Y = append(series.X, float64(need.Procs)), append(series.Y, need.Size)
		}
		if slices.ContainsFunc(needs, func(n Need) bool { return n.Bound == Bound(bound) }) {
			c.Series = append(c.Series, series)
		}
	}
	return c
}
