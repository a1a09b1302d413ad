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
// A batch gives one figure, and the interval is Student's over the batches.
func (r overheadResult) estimate(variant string) estimate {
	var figures []float64
	for _, b := range r.batches {
		var logRatios []float64
		for round, s := range b[variant] {
			logRatios = append(logRatios, math.Log(s.Elapsed.Seconds()/b[baseline][round].Elapsed.Seconds()))
		}
		figures = append(figures, trimmedMean(logRatios))
	}
	n := float64(len(figures))
	mean, deviation := stat.MeanStdDev(figures, nil)
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)
	return estimate{math.Expm1(mean), math.Expm1(mean - margin), math.Expm1(mean + margin)}
}

// trimmedMean leaves out a fifth at each end: the rounds in which something else took a core.
func trimmedMean(values []float64) float64 {
	slices.Sort(values)
	cut := len(values) / 5
	return stat.Mean(values[cut:len(values)-cut], nil)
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
