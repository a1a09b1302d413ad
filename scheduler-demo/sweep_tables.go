package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
)

func (s *sweep) csvPath() string { return filepath.Join(s.dir, "sweep.csv") }

// writeCSV writes a row for each run. Each carries the setup, so that the rows of several sweeps can be mixed.
func (s *sweep) writeCSV() error {
	topology, _, _ := chooseTopology(s.topology) // measure has checked it
	curves := s.curves()
	header := []string{"queue", "repeat"}
	for _, c := range curves {
		header = append(header, c.column)
	}
	rows := [][]string{append(header, "workers", "chains", "forks", "tasks", "size_kib", "serial", "topology", "described", "inexact")}
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	for _, sample := range s.samples {
		row := []string{strconv.Itoa(sample.queueLen), strconv.Itoa(sample.repeat)}
		for _, c := range curves {
			cell := ""
			if v := sample.values[c.event]; v.Err() == nil {
				cell = number(v.Float())
			}
			row = append(row, cell)
		}
		for _, n := range []int{s.workers, s.chains, s.forks, s.tasks, s.kib} {
			row = append(row, strconv.Itoa(n))
		}
		rows = append(rows, append(row, number(s.serial.Seconds()), topology.String(),
			strconv.FormatBool(s.topology != machineTopology), strings.Join(caveats(curves, sample), "; ")))
	}
	return replaceFile(s.csvPath(), func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) })
}

func (s *sweep) printSummary(out io.Writer) error {
	curves, absent := s.counted(s.curves())
	fmt.Fprintf(out, "Medians    of %s\n\n", s.describeRuns())
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "queue\t")
	for _, c := range curves {
		fmt.Fprint(table, c.title, "\t")
	}
	for _, queueLen := range sweepLengths {
		fmt.Fprintf(table, "\n%d\t", queueLen)
		for _, c := range curves {
			switch _, median, _ := s.spread(c, queueLen); {
			case math.IsNaN(median):
				fmt.Fprint(table, "-\t")
			case c.event == wallTime:
				fmt.Fprint(table, formatSeconds(median), "\t")
			default:
				fmt.Fprintf(table, "%.0f\t", median)
			}
		}
	}
	fmt.Fprintln(table)
	for _, note := range caveats(curves, s.samples...) {
		fmt.Fprintln(table, "Not exact:", note)
	}
	printAbsent(table, absent)
	return table.Flush()
}
