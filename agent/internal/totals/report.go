package totals

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// A Report is the totals at one time.
type Report struct {
	Host     string    `json:"host"`
	Program  string    `json:"program"`
	PID      int       `json:"pid"`
	Rank     *int      `json:"rank,omitempty"`
	Start    time.Time `json:"start"`
	Seconds  float64   `json:"seconds"`
	Complete bool      `json:"complete"`
	Events   []Reading `json:"events"`

	Tree *papi.RegionReport `json:"-"`
}

// A Reading is a value under the name that the user knows it by.
type Reading struct {
	Event    string  `json:"event"`
	Value    any     `json:"value"` // nil if there is none
	Scope    string  `json:"scope,omitempty"`
	Marks    string  `json:"marks,omitempty"`
	Coverage float64 `json:"coverage,omitempty"`
	Error    string  `json:"error,omitempty"`
}

func newReading(event string, v papi.Value) Reading {
	r := Reading{Event: strings.TrimSuffix(event, "?")}
	if title := v.Event(); title != "" && strings.HasPrefix(event, title) && !strings.Contains(title, "::") {
		r.Event = title // of a derived event
	}
	switch n, whole := v.Int(); {
	case v.Err() != nil:
		r.Error = v.Err().Error()
	case whole:
		r.Value = n
	case math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0):
		r.Error = "it is " + v.String() // which JSON cannot say
	default:
		r.Value = v.Float()
	}
	if v.Marks() != 0 {
		r.Marks = v.Marks().String()
	}
	if v.Marks()&papi.Scaled != 0 {
		r.Coverage = v.Coverage()
	}
	return r
}

// appendMatches adds each series that the patterns match, unless it was named too.
func appendMatches(readings []Reading, patterns []string) []Reading {
	named := readings
	add := func(name papi.Name, statistic string, v papi.Value) {
		name.Statistic = statistic
		if event := name.String(); !slices.ContainsFunc(named, func(r Reading) bool { return r.Event == event }) {
			readings = append(readings, newReading(event, v))
		}
	}
	metrics, _ := snapshot(patterns...) // each has been tried
	for _, m := range metrics {
		name, err := papi.ParseName(m.Name)
		if err != nil {
			readings = append(readings, newReading(m.Name, papi.InvalidValue(err)))
			continue
		}
		for _, p := range m.Points {
			name.Labels = p.Labels
			if m.Kind != papi.Distribution && m.Kind != papi.Series {
				add(name, "", p.Value)
				continue
			}
			add(name, "CNT", p.Value)
			if h := p.Histogram; h != nil && h.Count > 0 && name.Component == "sde" {
				add(name, "SUM", papi.FloatValue(h.Sum, papi.Cumulative))
				add(name, "MIN", papi.FloatValue(h.Min, papi.Distribution))
				add(name, "MED", papi.FloatValue(h.Quantile(0.5), papi.Distribution).WithMarks(papi.Approximate))
				add(name, "P99", papi.FloatValue(h.Quantile(0.99), papi.Distribution).WithMarks(papi.Approximate))
				add(name, "MAX", papi.FloatValue(h.Max, papi.Distribution))
			}
		}
	}
	return readings
}

func snapshot(patterns ...string) ([]papi.Metric, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return papi.Snapshot(ctx, patterns...)
}

// WriteJSON writes the report with its regions.
func (r *Report) WriteJSON(w io.Writer) error {
	type region struct {
		papi.RegionTotals
		Events []Reading `json:"events"`
	}
	regions := make([]region, len(r.Tree.Paths))
	for i, totals := range r.Tree.Paths {
		regions[i] = region{totals, make([]Reading, len(totals.Events))}
		for j, v := range totals.Events {
			regions[i].Events[j] = newReading(v.Event(), v)
			regions[i].Events[j].Scope = v.Scope().String()
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		*Report
		Regions []region `json:"regions"`
		Misuse  int64    `json:"misuse"`
	}{r, regions, r.Tree.Misuse})
}
