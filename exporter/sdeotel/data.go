package sdeotel

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/sdekit/sdekit/exporter/internal/feed"
	"github.com/sdekit/sdekit/papi"
)

// maxBuckets is the most of either sign in a histogram: 20 powers of two at a
// Recorder's own scale. OTLP sends the empty ones too.
const maxBuckets = 1280

func aggregation(f *feed.Family, temporality metricdata.Temporality, now time.Time) metricdata.Aggregation {
	switch {
	case f.Kind == papi.Distribution:
		points := make([]metricdata.ExponentialHistogramDataPoint[float64], len(f.Points))
		for i := range points {
			points[i] = histogramPoint(&f.Points[i], now)
		}
		return metricdata.ExponentialHistogram[float64]{DataPoints: points, Temporality: temporality}
	case needsIntegers(f.Points):
		return numbers(f, temporality, now, func(v papi.Value) int64 { n, _ := v.Int(); return n })
	default:
		return numbers(f, temporality, now, papi.Value.Float)
	}
}

// needsIntegers reports whether all values are whole and a float64 would round
// some. Being whole is not enough: a gauge would change its type from one export to the next.
func needsIntegers(points []papi.Point) (needed bool) {
	for i := range points {
		n, whole := points[i].Value.Int()
		if !whole {
			return false
		}
		needed = needed || n > 1<<53 || n < -1<<53
	}
	return needed
}

func numbers[N int64 | float64](f *feed.Family, temporality metricdata.Temporality, now time.Time, number func(papi.Value) N) metricdata.Aggregation {
	points := make([]metricdata.DataPoint[N], len(f.Points))
	for i, p := range f.Points {
		points[i] = metricdata.DataPoint[N]{Attributes: attributes(p.Labels), StartTime: p.Start, Time: now, Value: number(p.Value)}
	}
	if f.Kind == papi.Cumulative {
		return metricdata.Sum[N]{DataPoints: points, Temporality: temporality, IsMonotonic: true}
	}
	return metricdata.Gauge[N]{DataPoints: points}
}

func attributes(labels []papi.Label) attribute.Set {
	pairs := make([]attribute.KeyValue, len(labels))
	for i, label := range labels {
		pairs[i] = attribute.String(label.Name, label.Value)
	}
	return attribute.NewSet(pairs...)
}

func histogramPoint(p *papi.Point, now time.Time) metricdata.ExponentialHistogramDataPoint[float64] {
	h, shift := p.Histogram, 0
	for max(width(h.Positive, shift), width(h.Negative, shift)) > maxBuckets {
		shift++
	}
	out := metricdata.ExponentialHistogramDataPoint[float64]{
		Attributes: attributes(p.Labels), StartTime: p.Start, Time: now,
		Count: h.Count, Sum: h.Sum, Scale: int32(h.Scale - shift), ZeroCount: h.ZeroCount, ZeroThreshold: h.ZeroThreshold,
		PositiveBucket: dense(h.Positive, shift), NegativeBucket: dense(h.Negative, shift),
	}
	if h.Min <= h.Max { // unknown ones are NaN
		out.Min, out.Max = metricdata.NewExtrema(h.Min), metricdata.NewExtrema(h.Max)
	}
	return out
}

// width returns how many buckets there are from first to last, once the scale is lowered by shift.
func width(buckets []papi.Bucket, shift int) int32 {
	if len(buckets) == 0 {
		return 0
	}
	return buckets[len(buckets)-1].Index>>shift - buckets[0].Index>>shift + 1
}

func dense(buckets []papi.Bucket, shift int) (out metricdata.ExponentialBucket) {
	if len(buckets) > 0 {
		out.Offset, out.Counts = buckets[0].Index>>shift, make([]uint64, width(buckets, shift))
	}
	for _, b := range buckets {
		out.Counts[b.Index>>shift-out.Offset] += b.Count
	}
	return out
}
