package sdeotel

import (
	"math"
	"strconv"
	"time"

	"github.com/sdekit/sdekit/exporter/internal/feed"
	"github.com/sdekit/sdekit/papi"
)

// A history has the total of each series as it was last sent.
type history map[seriesID]sentPoint

type seriesID struct {
	family feed.ID
	labels string
}

type sentPoint struct {
	papi.Point
	at time.Time
}

func idOf(f *feed.Family, p *papi.Point) seriesID {
	var labels []byte
	for _, label := range p.Labels {
		labels = strconv.AppendQuote(strconv.AppendQuote(labels, label.Name), label.Value)
	}
	return seriesID{f.ID, string(labels)}
}

// advance records the family's totals, and replaces them by their gain since before.
func (h history) advance(before history, f *feed.Family, now time.Time) {
	for i := range f.Unread { // its next delta covers the gap
		id := idOf(f, &f.Unread[i])
		if last, ok := before[id]; ok {
			h[id] = last
		}
	}
	for i := range f.Points {
		p := &f.Points[i]
		id := idOf(f, p)
		h[id] = sentPoint{*p, now}
		// One that began after the last export was forgotten and declared anew.
		if last, ok := before[id]; ok && !p.Start.After(last.at) && p.Value.Float() >= last.Value.Float() {
			p.Start, p.Value = last.at, gain(p.Value, last.Value)
			if p.Histogram != nil {
				p.Histogram = histogramGain(*p.Histogram, last.Histogram)
			}
		}
	}
}

func gain(now, before papi.Value) papi.Value {
	a, wholeNow := now.Int()
	b, wholeBefore := before.Int()
	if wholeNow && wholeBefore {
		return papi.IntValue(a-b, papi.Cumulative)
	}
	return papi.FloatValue(now.Float()-before.Float(), papi.Cumulative)
}

func histogramGain(h papi.Histogram, before *papi.Histogram) *papi.Histogram {
	h.Count, h.ZeroCount, h.Sum = h.Count-before.Count, h.ZeroCount-before.ZeroCount, h.Sum-before.Sum
	h.Positive, h.Negative = bucketGain(h.Positive, before.Positive), bucketGain(h.Negative, before.Negative)
	if h.Count == 0 {
		h.Sum = 0 // the same values may add up differently
	}
	if before.Count > 0 {
		h.Min, h.Max = math.NaN(), math.NaN() // those of the interval are not known
	}
	return &h
}

// bucketGain relies on buckets' never emptying: now has all those of before.
func bucketGain(now, before []papi.Bucket) (gained []papi.Bucket) {
	for _, b := range now {
		if len(before) > 0 && before[0].Index == b.Index {
			b.Count, before = b.Count-before[0].Count, before[1:]
		}
		if b.Count > 0 {
			gained = append(gained, b)
		}
	}
	return gained
}
