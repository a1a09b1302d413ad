package papi

import (
	"math"
	"slices"

	"github.com/sdekit/sdekit/internal/hist"
)

// Since returns what a cumulative series or a Recorder has gained since an earlier
// point. It reports false if either is invalid, or the series has begun anew.
func (p Point) Since(earlier Point) (gain Point, ok bool) {
	if ok = p.Value.Float() >= earlier.Value.Float() && (p.Histogram == nil) == (earlier.Histogram == nil); !ok {
		return p, false
	}
	now, wholeNow := p.Value.Int()
	before, wholeBefore := earlier.Value.Int()
	marks := p.Value.Marks()
	if wholeNow && wholeBefore {
		p.Value = IntValue(now-before, Cumulative).WithMarks(marks)
	} else {
		p.Value = FloatValue(p.Value.Float()-earlier.Value.Float(), Cumulative).WithMarks(marks)
	}
	if p.Histogram != nil {
		p.Histogram = p.Histogram.since(earlier.Histogram)
	}
	return p, true
}

func (h *Histogram) since(before *Histogram) *Histogram {
	gain := *h
	gain.Count, gain.ZeroCount, gain.NotFinite = h.Count-before.Count, h.ZeroCount-before.ZeroCount, h.NotFinite-before.NotFinite
	gain.Positive, gain.Negative = bucketsSince(h.Positive, before.Positive), bucketsSince(h.Negative, before.Negative)
	gain.Fractional -= before.Fractional
	if gain.Sum -= before.Sum; gain.Count == 0 {
		gain.Sum = 0 // the same values may add up differently
	}
	if before.Count > 0 {
		gain.Min, gain.Max = math.NaN(), math.NaN() // those of the interval are not known
	}
	return &gain
}

// bucketsSince relies on buckets' never emptying: now has all those of before.
func bucketsSince(now, before []Bucket) (gained []Bucket) {
	for _, b := range now {
		if len(before) > 0 && before[0].Index == b.Index {
			b.Count, before = b.Count-min(b.Count, before[0].Count), before[1:]
		}
		if b.Count > 0 {
			gained = append(gained, b)
		}
	}
	return gained
}

// Quantile returns quantile q, from 0 to 1, within 1%, or NaN if h is empty. It is
// a whole number if every value was.
func (h *Histogram) Quantile(q float64) float64 {
	if h.Count == 0 || !(q >= 0 && q <= 1) {
		return math.NaN()
	}
	x := h.estimate(hist.Rank(q, h.Count))
	if h.Min <= h.Max { // else they are not known
		x = min(max(x, h.Min), h.Max)
	}
	if h.Fractional == 0 {
		return math.Round(x)
	}
	return x
}

func (h *Histogram) estimate(rank uint64) float64 {
	var passed uint64
	for _, b := range slices.Backward(h.Negative) {
		if passed += b.Count; passed > rank {
			return -hist.Estimate(int(b.Index))
		}
	}
	if passed += h.ZeroCount; passed > rank {
		return 0
	}
	for _, b := range h.Positive {
		if passed += b.Count; passed > rank {
			return hist.Estimate(int(b.Index))
		}
	}
	return math.NaN()
}
