package chart

import (
	"math"
	"strconv"
)

// The most intervals that a range is cut into, before its ends are rounded outwards.
const (
	linearIntervals = 7
	logIntervals    = 11
)

// A scale is an axis fitted to its values.
type scale struct {
	Axis
	low, high float64 // projected
	ticks     []tick
	from, to  float64 // where low and high are drawn
}

type tick struct {
	at    float64 // projected
	label string
}

func newScale(a Axis, values [][]float64) scale {
	low, high := math.Inf(1), math.Inf(-1)
	for _, list := range values {
		for _, v := range list {
			if p := a.project(v); !math.IsNaN(p) {
				low, high = min(low, p), max(high, p)
			}
		}
	}
	if low > high {
		low, high = 0, 1
	}
	s := scale{Axis: a}
	if a.Log2 {
		s.ticks = logTicks(low, high)
	} else {
		if a.FromZero {
			low, high = min(low, 0), max(high, 0)
		}
		s.ticks = linearTicks(low, high)
	}
	s.low, s.high = s.ticks[0].at, s.ticks[len(s.ticks)-1].at
	return s
}

// position returns the coordinate of a value, or NaN.
func (s scale) position(v float64) float64 { return s.place(s.project(v)) }

func (s scale) place(projected float64) float64 {
	return s.from + (projected-s.low)/(s.high-s.low)*(s.to-s.from)
}

func (s scale) widestLabel() (width float64) {
	for _, t := range s.ticks {
		width = max(width, textWidth(t.label, fontSize))
	}
	return width
}

// linearTicks returns multiples of 1, 2 or 5 times a power of ten that enclose low and high.
func linearTicks(low, high float64) (ticks []tick) {
	switch size := max(-low, high); {
	case size < 1/maxMagnitude:
		low, high = 0, 1
	case high-low < size*1e-12: // too close for ticks that differ
		low, high = low-size/2, high+size/2
	}
	least := (high - low) / linearIntervals
	exponent := int(math.Floor(math.Log10(least)))
	var multiple int64
	for _, multiple = range []int64{1, 2, 5, 10} {
		if float64(multiple)*math.Pow10(exponent) >= least {
			break
		}
	}
	step := float64(multiple) * math.Pow10(exponent)
	const slack = 1e-9 // so that 0.3 / 0.1 is 3
	for i := int64(math.Floor(low/step + slack)); i <= int64(math.Ceil(high/step-slack)); i++ {
		ticks = append(ticks, tick{float64(i) * step, decimalLabel(i*multiple, exponent)})
	}
	return ticks
}

// decimalLabel spells digits × 10^exponent. It goes through text because the
// product has rounding errors, which would show.
func decimalLabel(digits int64, exponent int) string {
	shifted := func(by int) float64 {
		v, _ := strconv.ParseFloat(strconv.FormatInt(digits, 10)+"e"+strconv.Itoa(exponent-by), 64)
		return v
	}
	size := math.Abs(shifted(0))
	if size != 0 && size < 1e-4 || size >= 1e15 {
		return strconv.FormatFloat(shifted(0), 'g', -1, 64)
	}
	suffixes, thousands := []string{"", "k", "M", "G", "T"}, 0
	for size >= math.Pow10(3*thousands+3) {
		thousands++
	}
	return strconv.FormatFloat(shifted(3*thousands), 'f', -1, 64) + suffixes[thousands]
}

// logTicks returns powers of two that enclose 2^low and 2^high.
func logTicks(low, high float64) (ticks []tick) {
	first := int(math.Floor(low))
	last := max(int(math.Ceil(high)), first+1)
	step := (last - first + logIntervals - 1) / logIntervals
	for power := first; power < last+step; power += step {
		label := "2^" + strconv.Itoa(power)
		if -4 <= power && power <= 20 {
			label = strconv.FormatFloat(math.Ldexp(1, power), 'f', -1, 64)
		}
		ticks = append(ticks, tick{float64(power), label})
	}
	return ticks
}
