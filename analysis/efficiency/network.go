package efficiency

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"
)

// A Network takes Latency plus size over Bandwidth for a message.
type Network struct {
	Latency   time.Duration
	Bandwidth float64 // bytes a second; 0 if size makes no difference
}

func (n Network) cost(size int64) time.Duration {
	if n.Bandwidth == 0 || size <= 0 {
		return n.Latency
	}
	const longest = float64(24 * time.Hour) // keeps clocks from overflowing
	return n.Latency + time.Duration(min(float64(size)/n.Bandwidth*1e9, longest))
}

// transfers keeps an even sample of the times that messages took once both
// sides were ready, for each power of two of their size.
type transfers [64]struct {
	seen, skip int64 // one in skip+1 is kept
	kept       []transfer
}

type transfer struct {
	size int64
	took time.Duration
}

func (t *transfers) add(size int64, took time.Duration) {
	if size < 0 || took <= 0 {
		return
	}
	class := &t[bits.Len64(uint64(size))]
	if class.seen++; class.seen&class.skip != 0 {
		return
	}
	const most = 512
	if class.kept = append(class.kept, transfer{size, took}); len(class.kept) == most {
		for i := range most / 2 {
			class.kept[i] = class.kept[2*i+1]
		}
		class.kept, class.skip = class.kept[:most/2], 2*class.skip+1
	}
}

// fit draws a line through each class's lower quartile: delays only ever add to a time.
// It weighs relative errors, or else the largest messages would decide the latency.
func (t *transfers) fit() (n Network, messages int64) {
	var w, x, y, xx, xy float64
	classes := 0
	for _, class := range t {
		if len(class.kept) == 0 {
			continue
		}
		slices.SortFunc(class.kept, func(a, b transfer) int { return cmp.Compare(a.took, b.took) })
		typical := class.kept[len(class.kept)/4]
		size, took := float64(typical.size), float64(typical.took)
		weight := float64(min(len(class.kept), 16)) / (took * took) // a few messages may all be delayed
		w, x, y, xx, xy = w+weight, x+weight*size, y+weight*took, xx+weight*size*size, xy+weight*size*took
		classes, messages = classes+1, messages+class.seen
	}
	if classes == 0 {
		return n, 0
	}
	slope := (w*xy - x*y) / (w*xx - x*x)
	if classes == 1 || !(slope > 1e-6) {
		return Network{Latency: time.Duration(math.Round(y / w))}, messages
	}
	if y < slope*x {
		return Network{Bandwidth: 1e9 * xx / xy}, messages
	}
	return Network{time.Duration(math.Round((y - slope*x) / w)), 1e9 / slope}, messages
}
