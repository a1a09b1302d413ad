package profile

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Spread describes the values of a frame or context over locations.
type Spread struct {
	Node        Node // the context, or one of the frame's
	Sum, Mean   float64
	Imbalance   float64    // max / mean: 1 is even. It is NaN unless the mean is positive.
	Percentiles [5]float64 // 0, 25, 50, 75 and 100, interpolated linearly
	Histogram   [10]int    // equal bins from the least value to the greatest, each with its upper end
	Worst       []Located  // the five greatest values that are not zero
}

// Located is a value at a location.
type Located struct {
	Location Location
	Value    float64
}

// newSpread takes the values that are not zero, and reorders them.
func newSpread(n Node, names []Location, at []int32, values []float64, zeros int) Spread {
	const worst = 5
	s, count := Spread{Node: n, Imbalance: math.NaN()}, len(values)+zeros
	least, greatest, negatives := slices.Min(values), slices.Max(values), 0
	if zeros > 0 {
		least, greatest = min(least, 0), max(greatest, 0)
	}
	bin := func(x float64) int {
		if x == least {
			return 0
		}
		bins := len(s.Histogram)
		return min(max(int(math.Ceil((x-least)*float64(bins)/(greatest-least)))-1, 0), bins-1)
	}
	s.Histogram[bin(min(max(0, least), greatest))] = zeros
	for i, x := range values {
		s.Sum += x
		s.Histogram[bin(x)]++
		if x < 0 {
			negatives++
		}
		rank := len(s.Worst)
		for rank > 0 && (x > s.Worst[rank-1].Value || x == s.Worst[rank-1].Value && names[at[i]].Compare(s.Worst[rank-1].Location) < 0) {
			rank--
		}
		if rank < worst {
			s.Worst = slices.Insert(s.Worst[:min(len(s.Worst), worst-1)], rank, Located{names[at[i]], x})
		}
	}
	if s.Mean = s.Sum / float64(count); s.Mean > 0 {
		s.Imbalance = greatest / s.Mean
	}

	settled := 0 // no value before this is greater than one after it
	nth := func(k int) float64 {
		if k >= negatives+zeros {
			k -= zeros
		} else if k >= negatives {
			return 0
		}
		if k >= settled {
			selectNth(values[settled:], k-settled)
			settled = k + 1
		}
		return values[k]
	}
	s.Percentiles[0], s.Percentiles[4] = least, greatest
	for quartile := 1; quartile < 4; quartile++ {
		k, part := (count-1)*quartile/4, float64((count-1)*quartile%4)/4
		if s.Percentiles[quartile] = nth(k); part > 0 {
			s.Percentiles[quartile] += part * (nth(k+1) - s.Percentiles[quartile])
		}
	}
	return s
}

// selectNth moves to values[k] what sorting would, with nothing greater before it and nothing less after.
func selectNth(values []float64, k int) {
	if k == 0 {
		least := max(0, slices.Index(values, slices.Min(values)))
		values[0], values[least] = values[least], values[0]
		return
	}
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case k <= j:
			high = j
		case k >= i:
			low = i
		default:
			return
		}
	}
}
