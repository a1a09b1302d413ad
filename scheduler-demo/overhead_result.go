package main

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// controlLimit is how wide the control's interval may be, and how far from zero it may reach.
const controlLimit = 0.01

// An overheadResult is all the batches of one workload.
type overheadResult struct {
	subject
	batches []batch
}

// An estimate is extra time as a fraction of the baseline's, with its 95% interval.
type estimate struct{ overhead, low, high float64 }

// estimate pairs each of a variant's slices with the baseline's in that round.
// A batch gives one figure, and the interval comes from their spread.
func (r overheadResult) estimate(variant string) estimate {
	var figures []float64
	for _, b := range r.batches {
		var logRatios []float64
		for round, s := range b[variant] {
			logRatios = append(logRatios, math.Log(s.Elapsed.Seconds()/b[baseline][round].Elapsed.Seconds()))
		}
		figures = append(figures, trimmedMean(logRatios, len(logRatios)/5))
	}
	cut := len(figures) / 10
	mean, margin := trimmedMean(figures, cut), trimmedMargin(figures, cut)
	return estimate{math.Expm1(mean), math.Expm1(mean - margin), math.Expm1(mean + margin)}
}

// trimmedMean leaves out cut values at each end, where something else took a core.
func trimmedMean(values []float64, cut int) float64 {
	return stat.Mean(slices.Sorted(slices.Values(values))[cut:len(values)-cut], nil)
}

// trimmedMargin is half the 95% interval of trimmedMean, by Yuen's standard
// error: the values left out still count, as the nearest that was kept.
func trimmedMargin(values []float64, cut int) float64 {
	winsorized := slices.Sorted(slices.Values(values))
	low, high := winsorized[cut], winsorized[len(values)-1-cut]
	for i, v := range winsorized {
		winsorized[i] = min(max(v, low), high)
	}
	n, kept := float64(len(values)), float64(len(values)-2*cut)
	stdErr := math.Sqrt(stat.Variance(winsorized, nil) * (n - 1) / (kept * (kept - 1)))
	return distuv.StudentsT{Sigma: 1, Nu: kept - 1}.Quantile(0.975) * stdErr
}

func (r overheadResult) conclusive() bool {
	c := r.estimate(control)
	return max(c.high-c.low, c.high, -c.low) <= controlLimit
}

func (r overheadResult) total(variant string) (total slice) {
	for _, b := range r.batches {
		for _, s := range b[variant] {
			total = slice{total.Elapsed + s.Elapsed, total.Tasks + s.Tasks, total.Reads + s.Reads}
		}
	}
	return total
}

func (r overheadResult) print(out io.Writer, workers int) {
	base := r.total(baseline)
	fmt.Fprintf(out, "\n%s: %s, %v of a worker's time a task; %d batches of %d rounds\n",
		r.name, r.title, base.Elapsed*time.Duration(workers)/time.Duration(base.Tasks), len(r.batches), roundsPerBatch)
	fmt.Fprintf(out, "  %-10s %9s   %s\n", "variant", "overhead", "95% interval")
	for _, v := range variants[1:] {
		e := r.estimate(v.name)
		fmt.Fprintf(out, "  %-10s %+8.2f%%   %+.2f%% to %+.2f%%", v.name, 100*e.overhead, 100*e.low, 100*e.high)
		if total := r.total(v.name); total.Reads > 0 {
			fmt.Fprintf(out, "   (%.0f reads a second)", float64(total.Reads)/total.Elapsed.Seconds())
		}
		fmt.Fprintln(out)
	}
	if !r.conclusive() {
		fmt.Fprintln(out, "  inconclusive: the control is wider than 1%, or reaches past it; try a longer -duration or a quieter machine")
	}
}

func writeOverheads(path string, results []overheadResult) error {
	text := bytes.NewBufferString("workload,variant,overhead,low,high\n")
	for _, r := range results {
		for _, v := range variants[1:] {
			e := r.estimate(v.name)
			fmt.Fprintf(text, "%s,%s,%.6f,%.6f,%.6f\n", r.name, v.name, e.overhead, e.low, e.high)
		}
	}
	return replaceFile(path, func(w io.Writer) error {
		_, err := text.WriteTo(w)
		return err
	})
}
