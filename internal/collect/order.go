package collect

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// An order is a copy of some series' elements that is sorted only as far as
// earlier questions needed. Asking again, after a few more elements, is cheap.
type order[T any] struct {
	compare  func(a, b T) int
	elements []T
	cuts     []int // rising positions whose elements are where sorting would put them

	series []*Series[T]
	seen   []progress
}

type progress struct {
	length int
	resets uint64
}

const (
	maxCuts    = 128
	sortBelow  = 24
	sortAfter  = 64 // rounds, which only a comparison that is no ordering can need
	sampleSize = 1024
)

// precedes reports whether the order holds a beginning of each of r's series.
func (o *order[T]) precedes(r SeriesReading[T]) bool {
	return slices.Equal(o.series, r.series) && slices.EqualFunc(o.seen, r.contents, func(p progress, c contents[T]) bool {
		return p.resets == c.resets && p.length <= c.length
	})
}

func (o *order[T]) catchUp(r SeriesReading[T]) {
	if r.Length > cap(o.elements) {
		o.elements = append(make([]T, 0, r.Length+r.Length/4), o.elements...)
	}
	if (r.Length-len(o.elements))*len(o.cuts) > r.Length {
		o.cuts = nil // selecting afresh is cheaper than inserting so many
	}
	for i, c := range r.contents {
		for chunk := range c.from(o.seen[i].length) {
			o.insert(chunk)
		}
		o.seen[i] = progress{c.length, c.resets}
	}
}

// insert puts each element between the right cuts, moving two others for each later cut.
func (o *order[T]) insert(elements []T) {
	hole := len(o.elements)
	o.elements = append(o.elements, elements...)
	if len(o.cuts) == 0 {
		return
	}
	all := o.elements
	for i, x := range elements {
		hole := hole + i
		first := sort.Search(len(o.cuts), func(k int) bool { return o.compare(x, all[o.cuts[k]]) < 0 })
		for k := len(o.cuts) - 1; k >= first; k-- {
			cut := o.cuts[k]
			all[hole] = all[cut+1]
			all[cut+1] = all[cut]
			hole, o.cuts[k] = cut, cut+1
		}
		all[hole] = x
	}
}

// at returns the element that sorting would put at rank.
func (o *order[T]) at(rank int) T {
	if len(o.cuts) > maxCuts {
		for k := range len(o.cuts) / 2 {
			o.cuts[k] = o.cuts[2*k]
		}
		o.cuts = o.cuts[:len(o.cuts)/2]
	}
	for round := 0; ; round++ {
		k, found := slices.BinarySearch(o.cuts, rank)
		lo, hi := 0, len(o.elements)
		if k > 0 {
			lo = o.cuts[k-1] + 1
		}
		if k < len(o.cuts) {
			hi = o.cuts[k]
		}
		if found || lo > 0 && hi < len(o.elements) && o.compare(o.elements[lo-1], o.elements[hi]) == 0 {
			return o.elements[rank]
		}
		cut := rank
		if hi-lo < sortBelow || round == sortAfter {
			slices.SortFunc(o.elements[lo:hi], o.compare)
		} else {
			cut = o.partition(lo, hi, rank)
		}
		o.cuts = slices.Insert(o.cuts, k, cut)
	}
}

// partition puts one element of elements[lo:hi], near rank, in its place and returns that.
func (o *order[T]) partition(lo, hi, rank int) int {
	part, compare := o.elements[lo:hi], o.compare
	last := len(part) - 1
	chosen := o.choosePivot(part, rank-lo)
	part[chosen], part[last] = part[last], part[chosen]
	pivot := part[last]

	// If nothing here is below the pivot, its equals go left, or they would never be passed.
	bound := 0
	if lo > 0 && compare(o.elements[lo-1], pivot) == 0 {
		bound = 1
	}
	left := 0
	for i, x := range part[:last] {
		// Swapping always, and adding 0 or 1, leaves no branch to mispredict.
		goesLeft := 0
		if compare(x, pivot) < bound {
			goesLeft = 1
		}
		part[i], part[left] = part[left], x
		left += goesLeft
	}
	part[left], part[last] = part[last], part[left]
	return lo + left
}

// choosePivot sorts a random sample at the front of part, and picks from it so
// that rank is very likely just inside the smaller side.
func (o *order[T]) choosePivot(part []T, rank int) int {
	size := min(int(math.Sqrt(float64(len(part)))), sampleSize)
	for i := range size {
		j := i + rand.IntN(len(part)-i)
		part[i], part[j] = part[j], part[i]
	}
	slices.SortFunc(part[:size], o.compare)
	q := float64(rank) / float64(len(part))
	margin := 2*math.Sqrt(float64(size)*q*(1-q)) + 1
	return min(max(int(q*float64(size)+math.Copysign(margin, 0.5-q)), 0), size-1)
}
