package efficiency

import (
	"fmt"

	"github.com/sdekit/sdekit/analysis/chart"
)

func factorSeries() []chart.Series {
	return []chart.Series{{Name: "parallel"}, {Name: "load balance"}, {Name: "serialisation"}, {Name: "transfer"}}
}

func addPoints(series []chart.Series, x float64, s Span, more ...float64) {
	for i, y := range append([]float64{s.Parallel(), s.LoadBalance(), s.Serialisation(), s.Transfer()}, more...) {
		series[i].X, series[i].Y = append(series[i].X, x), append(series[i].Y, 100*y)
	}
}

// Population says in words what the means are over.
func (r *Result) Population() string {
	noun := [...]string{Automatic: "location", Workers: "worker goroutine", Procs: "P"}[r.Basis]
	if r.Locations != 1 {
		noun += "s"
	}
	if r.Basis == Procs {
		noun += " (GOMAXPROCS), occupied by whichever goroutines work"
	}
	return fmt.Sprint(r.Locations, " ", noun)
}

// Chart draws each window's efficiencies at its middle.
func (r *Result) Chart() chart.Lines {
	series := factorSeries()
	for _, w := range r.Windows {
		addPoints(series, (w.Start + w.Length()/2).Seconds(), w)
	}
	return chart.Lines{
		Title: "Efficiency over time", Notes: []string{"parallel = load balance × serialisation × transfer", "Over " + r.Population()},
		X: chart.Axis{Label: "time (s)"}, Y: chart.Axis{Label: "efficiency (%)", FromZero: true}, Series: series,
	}
}

// ScalingChart draws the efficiencies against the number of locations.
func ScalingChart(runs []Scaled) chart.Lines {
	series := append(factorSeries(), chart.Series{Name: "computation scaling"}, chart.Series{Name: "global"})
	for _, r := range runs {
		addPoints(series, float64(r.Locations), r.Span, r.Computation, r.Global())
	}
	return chart.Lines{
		Title: "Efficiency by size of run", Notes: []string{"global = parallel × computation scaling"},
		X: chart.Axis{Label: "locations", Log2: true}, Y: chart.Axis{Label: "efficiency (%)", FromZero: true}, Series: series,
	}
}
