package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strings"
)

const lineFormat = "%-24s %10s   %-16s %10s %9s %7s  %s"

// A table prints each row as soon as it is measured.
type table struct {
	out             io.Writer
	met, unmeasured int
	missed          []string
}

func newTable(out io.Writer, p plan) *table {
	fmt.Fprintf(out, "%s %s/%s, GOMAXPROCS=%d; medians of %d rounds of %v; ratio is the peer's cost over ours\n\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), p.rounds, p.window)
	t := &table{out: out}
	t.line("row", "sdekit", "peer", "its cost", "ratio", "target", "")
	return t
}

func (t *table) line(cells ...any) {
	fmt.Fprintln(t.out, strings.TrimRight(fmt.Sprintf(lineFormat, cells...), " "))
}

func (t *table) print(r row, results []result) {
	ours := results[0]
	name, ourCost := r.name, r.format(ours)
	for i, p := range r.peers {
		theirs := results[i+1]
		var ratio, target, verdict string
		if p.target > 0 {
			target = fmt.Sprintf("%.4gx", p.target)
		}
		if err := cmp.Or(ours.unavailable, theirs.unavailable); err != nil {
			verdict = err.Error()
			if p.target > 0 {
				t.unmeasured++
			}
		} else {
			ratio = threeDigits(theirs.cost/ours.cost) + "x"
			verdict = t.judge(r, p, theirs.cost/ours.cost)
		}
		t.line(name, ourCost, p.name, r.format(theirs), ratio, target, verdict)
		name, ourCost = "", ""
	}
}

func (t *table) judge(r row, p peer, ratio float64) string {
	switch {
	case p.target == 0:
		return ""
	case ratio >= p.target:
		t.met++
		return "met"
	default:
		t.missed = append(t.missed, r.name+" against "+p.name)
		return "MISSED"
	}
}

func (t *table) printSummary() {
	fmt.Fprintf(t.out, "\nTargets: %d met, %d missed, %d not measured\n", t.met, len(t.missed), t.unmeasured)
	for _, missed := range t.missed {
		fmt.Fprintln(t.out, "  missed:", missed)
	}
}

func (r row) format(res result) string {
	if res.unavailable != nil {
		return "-"
	}
	units, step := []string{"ns", "us", "ms"}, 1000.0
	if r.memory {
		units, step = []string{"B", "KiB", "MiB"}, 1024
	}
	cost := res.cost
	for cost >= step && len(units) > 1 {
		cost, units = cost/step, units[1:]
	}
	return threeDigits(cost) + " " + units[0]
}

func threeDigits(x float64) string {
	switch {
	case x < 10:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	default:
		return fmt.Sprintf("%.0f", x)
	}
}

func describe(out io.Writer, rows []row) {
	for _, r := range rows {
		fmt.Fprintf(out, "%-24s %s\n", r.name, r.about)
	}
}
