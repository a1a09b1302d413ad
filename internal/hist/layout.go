// Package hist counts values in the base-2 exponential buckets of OpenTelemetry
// and Prometheus, and reads quantiles from them.
package hist

import (
	"math"

	"github.com/sdekit/sdekit/internal/rt"
)

const (
	// Scale gives 2^Scale buckets to an octave, so that a bucket's estimate is within 0.55%.
	Scale   = 6
	buckets = 1 << Scale

	// Magnitudes above 2^-maxExponent and up to 2^maxExponent are in range.
	maxExponent = 128
)

// An octave numbers a page of buckets, in the order of their values. Zero and
// the magnitudes out of range have a page each, whose buckets mean nothing apart.
type octave uint16

const (
	hugeNegative octave = 0
	tinyNegative        = hugeNegative + 2*maxExponent + 1
	zero                = tinyNegative + 1
	tinyPositive        = zero + 1
	hugePositive        = tinyPositive + 2*maxExponent + 1
	octaves             = hugePositive + 1
)

// exponent returns e for the octave of magnitudes in (2^e, 2^(e+1)], and whether it is in range.
func (o octave) exponent() (e int, inRange bool) {
	distance := max(int(o)-int(zero), int(zero)-int(o))
	e = distance - 2 - maxExponent
	return e, -maxExponent <= e && e < maxExponent
}

const (
	mantissaBits = 52
	mantissaMask = 1<<mantissaBits - 1
	sliceBits    = Scale + 1 // a slice of the mantissa this narrow holds one boundary at most
)

// These find a value's bucket with no logarithm. They are indexed by its bits
// less one, which makes upper bounds inclusive and sends zeros to the unused
// exponent of NaN.
var (
	octaveOf [1 << 12]octave
	// The sum of a mantissa and its slice's entry has the bucket in the bits
	// above the mantissa, through a carry if the slice's boundary is passed.
	carryOf [1 << sliceBits]uint64
)

// The tables are first needed by a pinned goroutine, which could not wait for a sync.Once.
func init() {
	if rt.Enabled {
		fillOctaves()
		fillCarries()
	}
}

func fillOctaves() {
	const bias, signBit, allOnes = 1023, 1 << 11, 1<<11 - 1
	for biased := range allOnes {
		distance := octave(min(max(biased-bias, -maxExponent-1), maxExponent) + maxExponent + 2)
		octaveOf[biased], octaveOf[signBit|biased] = zero+distance, zero-distance
	}
	octaveOf[allOnes], octaveOf[signBit|allOnes] = zero, zero
}

func fillCarries() {
	bucket := uint64(0)
	for slice := range carryOf {
		carryOf[slice] = bucket << mantissaBits
		boundary := math.Float64bits(math.Exp2(float64(bucket+1)/buckets)) & mantissaMask
		if bucket+1 < buckets && boundary>>(mantissaBits-sliceBits) == uint64(slice) {
			carryOf[slice] += 1<<mantissaBits - boundary
			bucket++
		}
	}
}

// locate returns the bucket of a finite value.
func locate(x float64) (octave, uint) {
	bits := math.Float64bits(x) - 1
	mantissa := bits & mantissaMask
	return octaveOf[bits>>mantissaBits], uint((mantissa + carryOf[mantissa>>(mantissaBits-sliceBits)]) >> mantissaBits)
}

func estimate(o octave, bucket int) float64 {
	if o == zero {
		return 0
	}
	e, _ := o.exponent()
	return math.Copysign(Estimate(e*buckets+bucket), float64(o)-float64(zero))
}

// Estimate returns the magnitude with the least relative error from any in the [Bucket] of this index.
func Estimate(index int) float64 {
	low := math.Exp2(float64(index) / buckets)
	high := low * math.Exp2(1.0/buckets)
	return 2 * low * high / (low + high)
}
