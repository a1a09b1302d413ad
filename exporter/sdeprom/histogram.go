package sdeprom

import (
	"math"

	dto "github.com/prometheus/client_model/go"

	"github.com/sdekit/sdekit/papi"
)

// histogram has native buckets, and classic ones for servers that do not ask for those.
func histogram(h *papi.Histogram, unit string) *dto.Histogram {
	out := &dto.Histogram{
		SampleCount: &h.Count, SampleSum: &h.Sum, Bucket: classicBuckets(h, unit),
		Schema: new(int32(h.Scale)), ZeroThreshold: &h.ZeroThreshold, ZeroCount: &h.ZeroCount,
	}
	out.PositiveSpan, out.PositiveDelta = nativeBuckets(h.Positive)
	out.NegativeSpan, out.NegativeDelta = nativeBuckets(h.Negative)
	return out
}

func nativeBuckets(buckets []papi.Bucket) (spans []*dto.BucketSpan, deltas []int64) {
	var next int32
	var previous int64
	for _, b := range buckets {
		index := b.Index + 1 // Prometheus numbers a bucket by its upper bound
		if spans == nil || index != next {
			spans = append(spans, &dto.BucketSpan{Offset: new(index - next), Length: new(uint32(0))})
		}
		*spans[len(spans)-1].Length++
		deltas = append(deltas, int64(b.Count)-previous)
		next, previous = index+1, int64(b.Count)
	}
	return spans, deltas
}

// classicBuckets end at 0 and at powers of two, where native ones end too, so
// their counts are exact. They do not follow the data, so that series add up.
func classicBuckets(h *papi.Histogram, unit string) []*dto.Bucket {
	lowest, highest := -10, 36
	if unit == "s" {
		lowest, highest = -24, 12
	}
	count := h.ZeroCount
	for _, b := range h.Negative {
		count += b.Count
	}
	buckets := append(make([]*dto.Bucket, 0, highest-lowest+2), &dto.Bucket{UpperBound: new(0.0), CumulativeCount: new(count)})
	rest := h.Positive
	for power := lowest; power <= highest; power++ {
		for ; len(rest) > 0 && int(rest[0].Index) < power<<h.Scale; rest = rest[1:] {
			count += rest[0].Count
		}
		buckets = append(buckets, &dto.Bucket{UpperBound: new(math.Ldexp(1, power)), CumulativeCount: new(count)})
	}
	return buckets
}
