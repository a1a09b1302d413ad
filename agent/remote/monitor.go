package remote

import (
	"math"
	"slices"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// historyLength is how many intervals a [Trend] remembers.
const historyLength = 60

// A Trend is one series, and how it has moved between snapshots. Numbers that do not apply or are unknown are NaN.
type Trend struct {
	Name  string // with the series' labels, as an event set takes it
	Kind  papi.Kind
	Unit  string
	Value papi.Value // the total or the level; of a Recorder or a Series, the count

	Rate        float64 // of Value in the last interval, per second
	Median, P99 float64 // of what a Recorder was given in the last interval

	// History has the last intervals' rates, oldest first: for a level, the
	// levels, and for a Recorder, the 99th percentiles.
	History []float64

	point papi.Point
}

// A Monitor turns a program's snapshots into trends. It is what sdectl top
// calls. The zero value is ready.
type Monitor struct {
	last   time.Time
	trends map[string]*Trend
}

// Update takes the snapshot made at a time, and returns a trend for each of its series.
func (m *Monitor) Update(metrics []papi.Metric, at time.Time) []Trend {
	trends := make([]Trend, 0, len(m.trends))
	for _, metric := range metrics {
		name, _ := papi.ParseName(metric.Name) // an event's own name parses
		for _, point := range metric.Points {
			t := Trend{Name: metric.Name, Kind: metric.Kind, Unit: metric.Unit, Value: point.Value, point: point}
			if name.Labels = point.Labels; len(name.Labels) > 0 {
				t.Name = name.String()
			}
			t.follow(m.trends[t.Name], at.Sub(m.last))
			trends = append(trends, t)
		}
	}
	m.last, m.trends = at, make(map[string]*Trend, len(trends))
	kept := slices.Clone(trends) // the caller may sort its own
	for i := range kept {
		m.trends[kept[i].Name] = &kept[i]
	}
	return trends
}

func (t *Trend) follow(before *Trend, elapsed time.Duration) {
	t.Rate, t.Median, t.P99 = math.NaN(), math.NaN(), math.NaN()
	if before != nil {
		t.History = before.History[max(0, len(before.History)-historyLength+1):]
	}
	if t.Kind == papi.Instant || t.Kind == papi.CountingSet {
		t.History = append(t.History, t.Value.Float())
		return
	}
	if before == nil {
		return
	}
	if gain, ok := t.point.Since(before.point); ok && t.point.Start.Equal(before.point.Start) {
		t.Rate = gain.Value.Float() / elapsed.Seconds()
		if gain.Histogram != nil {
			t.Median, t.P99 = gain.Histogram.Quantile(0.5), gain.Histogram.Quantile(0.99)
		}
	}
	if t.Kind == papi.Distribution {
		t.History = append(t.History, t.P99)
	} else {
		t.History = append(t.History, t.Rate)
	}
}
