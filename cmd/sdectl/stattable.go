package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/command"
)

// A statLayout is the form of stat's table. Programs always get the same first
// columns; those of repeats or intervals follow.
type statLayout struct{ repeats, intervals bool }

func (l statLayout) columns() []table.Column {
	columns := []table.Column{{Name: "event"}, {Name: "value", Number: true}}
	for _, name := range []string{"unit", "marks", "coverage", "error", "elapsed"} {
		columns = append(columns, table.Column{Name: name, Only: table.Programs})
	}
	switch {
	case l.repeats:
		columns = append(columns,
			table.Column{Name: "stddev", Number: true}, table.Column{Name: "min", Number: true}, table.Column{Name: "max", Number: true},
			table.Column{Name: "runs", Only: table.Programs}, table.Column{Name: "elapsed_stddev", Only: table.Programs})
	case l.intervals:
		columns[1].Width = len("999,999,999,999")
		columns = append(columns, table.Column{Name: "start", Only: table.Programs}, table.Column{Name: "end", Number: true, Width: len("9999.999s")})
	}
	return append(columns, table.Column{Only: table.People}) // remarks
}

// addSummary adds a row for each event. People get the times as rows too.
func (l statLayout) addSummary(t *table.Writer, summary command.Summary, forPeople, commandCounted bool) {
	stats := summary.Events
	if forPeople {
		stats = append(stats, summary.Elapsed)
		if commandCounted {
			stats = append(stats, summary.User, summary.System)
		}
	}
	for _, s := range stats {
		var spread []any
		if l.repeats {
			spread = []any{deviation(s), quantity(s.Min, s.Unit), quantity(s.Max, s.Unit), summary.Runs, summary.Elapsed.StdDev}
		}
		addValue(t, s.Name, s.Unit, s.Mean, summary.Elapsed.Mean.Float(), spread...)
	}
}

func (statLayout) intervalWriter(t *table.Writer) func(command.Interval) error {
	var names []string
	return func(interval command.Interval) error {
		start, end := interval.Start.Seconds(), interval.End.Seconds()
		for i, v := range interval.Values {
			if i == len(names) {
				name, _ := command.Describe(v)
				names = append(names, name)
			}
			addValue(t, names[i], interval.Units[i], v, (interval.End - interval.Start).Seconds(),
				start, table.Shown{Value: end, Text: fmt.Sprintf("%.3fs", end)})
		}
		return t.Flush()
	}
}

func addValue(t *table.Writer, name, unit string, v papi.Value, elapsed float64, more ...any) {
	value := quantity(v.Float(), unit)
	if n, whole := v.Int(); whole {
		value.Value = n
	}
	cells := []any{name, value, unit, v.Marks().String(), v.Coverage(), errorText(v.Err()), elapsed}
	t.Add(append(append(cells, more...), remark(t, v))...)
}

func quantity(x float64, unit string) table.Shown {
	cell := table.Shown{Value: x}
	switch {
	case math.IsNaN(x):
		cell.Text = "-"
	case unit == "s":
		cell.Text = termtext.Seconds(x)
	case unit == "By":
		cell.Text = table.Rounded(x) + " B"
	default:
		cell.Text = strings.TrimSpace(table.Rounded(x) + " " + unit)
	}
	return cell
}

// deviation shows people the standard deviation as a share of the mean.
func deviation(s command.Stat) table.Shown {
	cell := quantity(s.StdDev, s.Unit)
	if share := s.StdDev / math.Abs(s.Mean.Float()); !math.IsNaN(share) && !math.IsInf(share, 0) {
		cell.Text = fmt.Sprintf("%.1f%%", 100*share)
	}
	return cell
}

func remark(t *table.Writer, v papi.Value) string {
	if v.Err() != nil {
		return explain(t, v.Err())
	}
	scaled := papi.Scaled.String()
	return strings.Replace(v.Marks().String(), scaled, fmt.Sprintf("%s from %.3g%% of the time", scaled, 100*v.Coverage()), 1)
}
