package hist

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// A Histogram is a reading of one or more recorders.
type Histogram struct {
	summary
	// After Subtract, Min and Max may only be bounds.
	looseMin, looseMax bool
	pages              []page // sorted by octave
}

type summary struct {
	Count     uint64 // of finite values
	NotFinite uint64
	Sum       float64
	Min, Max  float64
	// Batches that held a fraction. A reading ends every batch, so unlike a
	// flag this can be subtracted.
	Fractional uint64
}

type page struct {
	octave octave
	counts [buckets]uint64
}

func emptySummary() summary { return summary{Min: math.Inf(1), Max: math.Inf(-1)} }

func (s *summary) add(other summary) {
	s.Count += other.Count
	s.NotFinite += other.NotFinite
	s.Sum += other.Sum
	s.Min, s.Max = min(s.Min, other.Min), max(s.Max, other.Max)
	s.Fractional += other.Fractional
}

// New returns an empty histogram.
func New() *Histogram { return &Histogram{summary: emptySummary()} }

// Clear empties h and keeps its memory.
func (h *Histogram) Clear() { *h = Histogram{summary: emptySummary(), pages: h.pages[:0]} }

func (h *Histogram) page(o octave) *[buckets]uint64 {
	i, found := slices.BinarySearchFunc(h.pages, o, func(p page, o octave) int { return cmp.Compare(p.octave, o) })
	if !found {
		h.pages = slices.Insert(h.pages, i, page{octave: o})
	}
	return &h.pages[i].counts
}

// Add adds other's values to h.
func (h *Histogram) Add(other *Histogram) {
	h.add(other.summary)
	for i := range other.pages {
		page := h.page(other.pages[i].octave)
		for bucket, n := range &other.pages[i].counts {
			page[bucket] += n
		}
	}
}

// Subtract leaves in h what came after an earlier reading of the same recorders.
func (h *Histogram) Subtract(earlier *Histogram) {
	h.Count -= earlier.Count
	h.NotFinite -= earlier.NotFinite
	h.Sum -= earlier.Sum
	h.Fractional -= earlier.Fractional
	h.looseMin, h.looseMax = h.Min >= earlier.Min, h.Max <= earlier.Max
	if h.Count == 0 {
		h.Sum = 0
	}
	for i := range earlier.pages {
		page := h.page(earlier.pages[i].octave)
		for bucket, n := range &earlier.pages[i].counts {
			page[bucket] -= n
		}
	}
}

// DwarfedBy reports whether adding h's values to sum would round most of them away.
func (h *Histogram) DwarfedBy(sum float64) bool {
	if h.Count == 0 || sum == 0 {
		return false
	}
	lowest, _ := h.Quantile(0)
	highest, _ := h.Quantile(1)
	largest := max(-lowest, highest)
	return largest > 0 && math.Abs(sum) > 0x1p46*largest
}

// Accuracy says how far a quantile can be from the true one.
type Accuracy uint8

const (
	Exact Accuracy = iota
	WithinOnePercent
	Unbounded // the value is out of the buckets' range
)

// Rank returns floor(q n), the place of quantile q among n sorted values, counted from 0.
func Rank(q float64, n uint64) uint64 {
	// Without the nudge, 0.29 times 100 would be 28.
	const nudge = 1 + 0x1p-50
	return min(uint64(q*float64(n)*nudge), n-1)
}

// Quantile returns quantile q, from 0 to 1, of a histogram that is not empty.
func (h *Histogram) Quantile(q float64) (float64, Accuracy) {
	rank := Rank(q, h.Count)
	switch {
	case h.Min == h.Max, rank == 0 && !h.looseMin:
		return h.Min, Exact
	case rank == h.Count-1 && !h.looseMax:
		return h.Max, Exact
	}
	o, bucket := h.find(rank)
	if o == zero {
		return 0, Exact
	}
	x := min(max(estimate(o, bucket), h.Min), h.Max)
	if h.Fractional == 0 {
		x = math.Round(x)
	}
	if _, inRange := o.exponent(); !inRange {
		return x, Unbounded
	}
	return x, WithinOnePercent
}

func (h *Histogram) find(rank uint64) (octave, int) {
	for i := range h.pages {
		p := &h.pages[i]
		for step := range buckets {
			bucket := step
			if p.octave < zero {
				bucket = buckets - 1 - step
			}
			if rank < p.counts[bucket] {
				return p.octave, bucket
			}
			rank -= p.counts[bucket]
		}
	}
	panic("hist: the buckets do not add up to the count")
}

// ZeroThreshold is the magnitude up to which [Histogram.Buckets] reports values as zero.
const ZeroThreshold = 1.0 / (1 << maxExponent)

// A Bucket counts the magnitudes in (2^(Index/2^Scale), 2^((Index+1)/2^Scale)]
// that have its Sign. The zero bucket has Sign 0.
type Bucket struct {
	Sign  int
	Index int32
	Count uint64
}

// Buckets yields the buckets that are not empty, by rising magnitude within an
// octave. The zero bucket may come in parts. Magnitudes above the range are in
// the first bucket past it.
func (h *Histogram) Buckets() iter.Seq[Bucket] {
	return func(yield func(Bucket) bool) {
		for i := range h.pages {
			p := &h.pages[i]
			e, inRange := p.octave.exponent()
			sign, counts := cmp.Compare(p.octave, zero), p.counts[:]
			if !inRange {
				counts = []uint64{0}
				for _, n := range &p.counts {
					counts[0] += n
				}
				if e < 0 {
					sign = 0
				}
			}
			for bucket, n := range counts {
				if n != 0 && !yield(Bucket{sign, int32(e*buckets + bucket), n}) {
					return
				}
			}
		}
	}
}
