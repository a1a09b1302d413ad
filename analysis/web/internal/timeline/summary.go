package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const summaryLines = 100

// A line is the time in regions of one short name, without those inside them, summed over locations.
type line struct {
	Name    string  `json:"name"`
	Waits   bool    `json:"waits"`
	Seconds float64 `json:"seconds"`
	Share   float64 `json:"share"`
}

type summary struct {
	From   time.Duration `json:"from"`
	To     time.Duration `json:"to"`
	Lines  []line        `json:"lines"`
	More   int           `json:"more"` // lines left out
	Matrix matrix        `json:"matrix"`
}

// lines are longest first.
func (x *index) lines(from, to time.Duration) []line {
	spent := make([]time.Duration, len(x.contexts))
	for _, r := range x.rows {
		for _, location := range x.between(r, from, to) {
			l := &x.lives[location]
			for i, limit := l.steps(from, to); i < limit; i++ {
				begin, end := l.cut(i, from, to)
				spent[l.contexts[i]] += end - begin
			}
		}
	}
	lines, total := make([]line, len(x.names)), 0.0
	for i, c := range x.contexts {
		l := &lines[0]
		if i > 0 {
			l = &lines[x.nameOf[c.region]]
		}
		l.Seconds, l.Waits, total = l.Seconds+spent[i].Seconds(), c.waits, total+spent[i].Seconds()
	}
	for i := range lines {
		lines[i].Name, lines[i].Share = x.names[i], lines[i].Seconds/total
	}
	lines = slices.DeleteFunc(lines, func(l line) bool { return l.Seconds == 0 })
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return lines
}

func (x *index) summary(from, to time.Duration) summary {
	lines := x.lines(from, to)
	shown := min(len(lines), summaryLines)
	return summary{from, to, lines[:shown], len(lines) - shown, x.matrix(from, to)}
}

type region struct {
	Name  string `json:"name"`
	Full  string `json:"full"`
	Waits bool   `json:"waits"`
}

type counter struct {
	Name   string `json:"name"`
	Unit   string `json:"unit"`
	Rate   bool   `json:"rate"`
	Varies bool   `json:"varies"`
}

// An overview is what the script needs before it can ask for tiles.
type overview struct {
	Start    time.Duration   `json:"start"`
	End      time.Duration   `json:"end"`
	Top      int             `json:"top"` // the level at which one tile holds the run
	Rows     int             `json:"rows"`
	Messages int             `json:"messages"`
	Depth    int             `json:"depth"`
	Regions  []region        `json:"regions"`
	Working  []string        `json:"working"` // names, longest first, which is the order of their colours
	Counters []counter       `json:"counters"`
	Marks    []time.Duration `json:"marks"` // between which the single file has summaries
	Notes    []string        `json:"notes"`
}

func (x *index) overview() overview {
	o := overview{
		Start: x.Start, End: x.End, Top: x.top(), Rows: len(x.rows), Messages: len(x.messages), Marks: x.marks(),
		Regions: []region{}, Working: []string{}, Counters: []counter{}, Notes: append([]string{}, x.notes...),
	}
	depths := make([]int, len(x.contexts))
	for i, c := range x.contexts[1:] {
		depths[i+1] = depths[c.parent] + 1
	}
	o.Depth = min(slices.Max(depths), maxNested)
	for _, r := range x.Regions {
		o.Regions = append(o.Regions, region{r.ShortName(), r.String(), r.Role != trace.Work})
	}
	for _, l := range x.lines(x.Start, x.End) {
		if !l.Waits {
			o.Working = append(o.Working, l.Name)
		}
	}
	for _, t := range x.tracks {
		m := x.Metrics[t.metric]
		if m.Unit == "ns" {
			m.Unit = "s"
		}
		if t.inexact {
			m.Name += " (estimated)"
		}
		o.Counters = append(o.Counters, counter{x.within(t.process, m.Name), m.Unit, m.Cumulative, t.varies})
	}
	return o
}
