package timeline

import (
	"sort"
	"time"

	"github.com/sdekit/sdekit/analysis/efficiency"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/waits"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const mostWindows = 100

type path struct {
	Seconds float64    `json:"seconds"` // of all of it
	Runs    [][3]int32 `json:"runs"`    // a first and a limiting bin, and a row
}

// path tells where the critical path is in the middle of each bin.
func (x *index) path(segments []waits.Segment, s span) [][3]int32 {
	runs := [][3]int32{}
	for bin := range int32(tileBins) {
		middle := s.edge(int(bin)) + 1<<s.level/2
		segments = segments[sort.Search(len(segments), func(i int) bool { return segments[i].To > middle }):]
		if len(segments) == 0 || segments[0].From > middle {
			continue
		}
		row := x.lives[segments[0].Location].row
		if last := len(runs) - 1; last >= 0 && runs[last][1] == bin && runs[last][2] == row {
			runs[last][1]++
		} else {
			runs = append(runs, [3]int32{bin, bin + 1, row})
		}
	}
	return runs
}

type curves struct {
	Window  time.Duration `json:"window"`
	Windows []window      `json:"windows"`
	Problem string        `json:"problem"` // why there are none
}

type window struct {
	From    time.Duration  `json:"from"`
	To      time.Duration  `json:"to"`
	Factors [4]page.Number `json:"factors"` // parallel, load balance, serialisation, transfer
}

// roundWindow returns a length that people would type, and that cuts a run into at most mostWindows.
func roundWindow(length time.Duration) time.Duration {
	for power := time.Duration(1); ; power *= 10 {
		for _, window := range []time.Duration{power, 2 * power, 5 * power} {
			if window >= length/mostWindows {
				return window
			}
		}
	}
}

// readCurves does not fail where a run has no efficiencies, since the rest of its timeline is good.
func readCurves(s trace.Stream, length time.Duration) curves {
	c := curves{Window: roundWindow(length), Windows: []window{}}
	result, err := efficiency.Analyze(s, efficiency.Options{Window: c.Window})
	if err != nil {
		c.Problem = err.Error()
		return c
	}
	for _, w := range result.Windows {
		c.Windows = append(c.Windows, window{w.Start, w.End, [4]page.Number{
			page.Number(w.Parallel()), page.Number(w.LoadBalance()), page.Number(w.Serialisation()), page.Number(w.Transfer()),
		}})
	}
	return c
}
