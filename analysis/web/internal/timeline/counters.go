package timeline

import (
	"math"
	"sort"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const counterBins = 4 // of a tile, in one point of a counter

// A track is the readings of a metric in a process.
type track struct {
	process, metric int
	times           []time.Duration
	values          []float64
	inexact, varies bool
}

func (x *indexer) measure(e *trace.Event) {
	key := [2]int{x.Locations[e.Location].Process, int(e.Ref)}
	t := x.trackOf[key]
	if t == nil {
		t = &track{process: key[0], metric: key[1]}
		x.trackOf[key], x.tracks = t, append(x.tracks, t)
	}
	if last := len(t.times) - 1; last >= 0 && t.times[last] == e.Time {
		t.times, t.values = t.times[:last], t.values[:last]
	}
	t.times, t.values = append(t.times, e.Time), append(t.values, e.Float())
	t.inexact, t.varies = t.inexact || e.Flags&trace.Inexact != 0, t.varies || t.values[0] != e.Float()
}

// A point is a first and a limiting bin, and the least and greatest value between them.
type point [4]page.Number

// points gives a cumulative counter as its growth in a second. Failed readings leave gaps.
func (x *index) points(t *track, s span) []point {
	points, metric := []point{}, x.Metrics[t.metric]
	i := max(0, sort.Search(len(t.times), func(i int) bool { return t.times[i] > s.from })-1)
	for ; i < len(t.times) && t.times[i] < s.to(); i++ {
		value, end := t.values[i], x.End
		if i+1 < len(t.times) {
			if end = t.times[i+1]; metric.Cumulative {
				value = (t.values[i+1] - value) / (end - t.times[i]).Seconds()
			}
		} else if metric.Cumulative {
			break
		}
		if metric.Unit == "ns" {
			value /= 1e9
		}
		if math.IsNaN(value-value) || end < s.from {
			continue
		}
		from, v := page.Number(s.bin(max(t.times[i], s.from))/counterBins*counterBins), page.Number(value)
		to := page.Number(s.bin(min(end, s.to())) / counterBins * counterBins)
		if n := len(points); n > 0 && points[n-1][1] > from {
			last := &points[n-1]
			last[2], last[3], from = min(last[2], v), max(last[3], v), last[1]
		} else {
			to = max(to, from+counterBins)
		}
		if to > from {
			points = append(points, point{from, to, v, v})
		}
	}
	return points
}
