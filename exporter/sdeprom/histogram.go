package sdeprom

import (
	"iter"
	"math"
	"strconv"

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

// A bound is the upper end of a classic bucket.
type bound struct {
	power int
	value float64
	text  string
}

// Classic buckets end at 0 and at powers of two, where native ones end too, so
// their counts are exact. They do not follow the data, so that series add up.
var secondsBounds, otherBounds = bounds(-24, 12), bounds(-10, 36)

func bounds(lowest, highest int) []bound {
	all := []bound{{text: "0"}}
	for power := lowest; power <= highest; power++ {
		value := math.Ldexp(1, power)
		all = append(all, bound{power, value, strconv.FormatFloat(value, 'g', -1, 64)})
	}
	return all
}

func boundsFor(unit string) []bound {
	if unit == "s" {
		return secondsBounds
	}
	return otherBounds
}

// classicCounts yields each bound, and how many values are not above it.
func classicCounts(h *papi.Histogram, unit string) iter.Seq2[*bound, uint64] {
	return func(yield func(*bound, uint64) bool) {
		count := h.ZeroCount
		for _, b := range h.Negative {
			count += b.Count
		}
		all, rest := boundsFor(unit), h.Positive
		for i := range all {
			for ; i > 0 && len(rest) > 0 && int(rest[0].Index) < all[i].power<<h.Scale; rest = rest[1:] {
				count += rest[0].Count
			}
			if !yield(&all[i], count) {
				return
			}
		}
	}
}

func classicBuckets(h *papi.Histogram, unit string) []*dto.Bucket {
	buckets := make([]*dto.Bucket, 0, len(boundsFor(unit)))
	for bound, count := range classicCounts(h, unit) {
		buckets = append(buckets, &dto.Bucket{UpperBound: new(bound.value), CumulativeCount: new(count)})
	}
	return buckets
}
