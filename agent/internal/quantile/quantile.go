// Package quantile reads a snapshot's histograms for people, who expect the median
// of whole numbers to be one.
package quantile

import (
	"math"
	"slices"

	"github.com/sdekit/sdekit/papi"
)

// Of returns quantile q of part, which is some or all of a recorder's values. It is
// rounded if nothing shows a fraction: the minimum, maximum and sum of all are
// whole, and each of its buckets has a whole number in it.
func Of(part, all *papi.Histogram, q float64) float64 {
	whole := func(x float64) bool { return x == math.Trunc(x) }
	edge := func(index int32) float64 { return math.Exp2(math.Ldexp(float64(index), -all.Scale)) }
	fractional := func(b papi.Bucket) bool { return math.Floor(edge(b.Index+1)) <= edge(b.Index) }
	if whole(all.Min) && whole(all.Max) && whole(all.Sum) &&
		!slices.ContainsFunc(all.Positive, fractional) && !slices.ContainsFunc(all.Negative, fractional) {
		return math.Round(part.Quantile(q))
	}
	return part.Quantile(q)
}
