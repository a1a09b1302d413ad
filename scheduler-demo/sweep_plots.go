package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/chart"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// A plot is one picture of a sweep.
type plot struct {
	file, title, unit string
	curves            []curve
}

// A curve is a line in a plot and a column in the CSV file.
type curve struct{ title, column, event string }

// wallTime stands where an event's name would, for the length of a run.
const wallTime = "time"

var sweepPlots = []plot{
	{"time.svg", "Time", "seconds", []curve{{"time", "seconds", wallTime}}},
	{"cache-misses.svg", "Cache misses", "misses", []curve{
		{"L1 data misses", "l1_misses", "perf::L1-dcache-load-misses"},
		{"last-level misses", "llc_misses", "perf::cache-misses"},
	}},
	{"failed-steals.svg", "Failed steals", "visits that gave no task", []curve{
		{"failed steals", "failed_steals", "sde:::forkjoin::failed_steals"},
	}},
	{"steals.svg", "Steals", "tasks stolen", []curve{
		{"close steals", "close_steals", "sde:::forkjoin::close_steals"},
		{"far steals", "far_steals", "sde:::forkjoin::far_steals"},
		{"shared-queue steals", "shared_steals", "sde:::forkjoin::shared_steals"},
	}},
}

func (c curve) whyAbsent() string {
	if strings.HasPrefix(c.event, "sde:::") && !forkjoin.Instrumented {
		return compiledOut
	}
	if strings.HasPrefix(c.event, "perf::") {
		if err := probe(c.event); err != nil {
			return reason(err)
		}
	}
	return ""
}

func (s *sweep) curves() (all []curve) {
	for _, p := range s.plots {
		all = append(all, p.curves...)
	}
	return all
}

// counted leaves out the curves that have no values, and returns their titles by reason.
func (s *sweep) counted(curves []curve) (present []curve, absent map[string][]string) {
	absent = map[string][]string{}
	for _, c := range curves {
		if why, ok := s.absent[c.event]; ok {
			absent[why] = append(absent[why], c.title)
		} else {
			present = append(present, c)
		}
	}
	return present, absent
}

// spread returns the least, median and greatest valid value at a length, or NaNs if there is none.
func (s *sweep) spread(c curve, queueLen int) (low, median, high float64) {
	var values []float64
	for _, sample := range s.samples {
		if v := sample.values[c.event]; sample.queueLen == queueLen && v.Err() == nil {
			values = append(values, v.Float())
		}
	}
	n := len(values)
	if n == 0 {
		return math.NaN(), math.NaN(), math.NaN()
	}
	slices.Sort(values)
	return values[0], (values[(n-1)/2] + values[n/2]) / 2, values[n-1]
}

// caveats says which curves are not exact in some of the samples.
func caveats(curves []curve, samples ...sample) (notes []string) {
	for _, c := range curves {
		var marks papi.Mark
		for _, sample := range samples {
			marks |= sample.values[c.event].Marks()
		}
		if marks != 0 {
			notes = append(notes, c.title+": "+marks.String())
		}
	}
	return notes
}

func (s *sweep) describeRuns() string {
	if len(s.samples) < s.planned() {
		return fmt.Sprintf("only %d of %d planned runs", len(s.samples), s.planned())
	}
	return fmt.Sprintf("%d runs in shuffled order, %d at each length", s.planned(), s.repeats)
}

func (s *sweep) chart(p plot) chart.Lines {
	curves, absent := s.counted(p.curves)
	c := chart.Lines{
		Title: p.title + " against queue length",
		Notes: append([]string{
			s.describe() + ". " + s.describeScheduler() + ".",
			"Median and range of " + s.describeRuns() + ".",
		}, caveats(curves, s.samples...)...),
		X: chart.Axis{Label: "tasks that a worker's queue holds", Log2: true},
		Y: chart.Axis{Label: p.unit, FromZero: true},
	}
	if s.topology != machineTopology {
		c.Title += " (described topology)"
	}
	for _, why := range slices.Sorted(maps.Keys(absent)) {
		c.Notes = append(c.Notes, "Not counted: "+strings.Join(absent[why], ", ")+": "+why)
	}
	for _, curve := range curves {
		var line chart.Series
		if len(p.curves) > 1 {
			line.Name = curve.title
		}
		for _, queueLen := range sweepLengths {
			low, median, high := s.spread(curve, queueLen)
			line.X, line.Y = append(line.X, float64(queueLen)), append(line.Y, median)
			line.Low, line.High = append(line.Low, low), append(line.High, high)
		}
		c.Series = append(c.Series, line)
	}
	return c
}

func (s *sweep) writePlots() (written []string, err error) {
	for _, p := range s.plots {
		path, c := filepath.Join(s.dir, p.file), s.chart(p)
		if len(c.Series) == 0 {
			// An earlier sweep's plot would pass for this one's.
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return written, err
			}
			continue
		}
		if err := replaceFile(path, c.WriteSVG); err != nil {
			return written, err
		}
		written = append(written, path)
	}
	return written, nil
}
