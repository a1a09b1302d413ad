//go:build !sdeoff

package hist

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestValuesFallBetweenTheirBucketsBounds(t *testing.T) {
	check := func(t interface{ Fatalf(string, ...any) }, x float64) {
		o, bucket := locate(x)
		e, inRange := o.exponent()
		low, high := math.Ldexp(math.Exp2(float64(bucket)/buckets), e), math.Ldexp(math.Exp2(float64(bucket+1)/buckets), e)
		if size := math.Abs(x); !inRange || size <= low || size > high || math.Abs(estimate(o, int(bucket))/x-1) > 0.0055 {
			t.Fatalf("%v is put in (%v, %v] and read as %v", x, low, high, estimate(o, int(bucket)))
		}
	}
	for i := range 2 * buckets {
		bound := math.Exp2(float64(i) / buckets)
		for _, x := range []float64{math.Nextafter(bound, 0), bound, math.Nextafter(bound, 9)} {
			check(t, x)
			check(t, -x)
		}
	}
	check(t, math.Nextafter(ZeroThreshold, 1))
	check(t, 1/ZeroThreshold)
	rapid.Check(t, func(t *rapid.T) {
		check(t, math.Ldexp(rapid.Float64Range(1.001, 2).Draw(t, "mantissa"), rapid.IntRange(-maxExponent, maxExponent-1).Draw(t, "exponent")))
	})
}

func TestWholeNumbersStayWithinOnePercentWhenRounded(t *testing.T) {
	for n := 1.0; n < 10_000; n++ {
		o, bucket := locate(n)
		if got := math.Round(estimate(o, int(bucket))); math.Abs(got-n) > n/100 {
			t.Errorf("%v is read as %v", n, got)
		}
	}
}

func TestBucketsOutgrowThirtyTwoBits(t *testing.T) {
	var r Recorder
	r.TakeOne(3)
	s := r.stripes[0].Load()
	o, bucket := locate(3)
	s.Count, s.counts[uint(s.offsets[o])+bucket] = spillAt, spillAt
	for range 5000 {
		r.Record(3)
	}
	h := New()
	r.AddTo(h)
	for b := range h.Buckets() {
		if want := uint64(spillAt + 5000); b.Count != want || h.Count != want {
			t.Errorf("the bucket has %d and the histogram %d, want %d", b.Count, h.Count, want)
		}
		return
	}
	t.Error("no bucket")
}

func TestWritersPassAStalledReader(t *testing.T) {
	var r Recorder
	r.TakeOne(1)
	held := r.stripes[0].Load()
	held.busy.Store(true)
	for range 1000 {
		r.Record(2)
	}
	held.busy.Store(false)
	h := New()
	if r.AddTo(h); h.Sum != 2001 {
		t.Errorf("the sum is %v", h.Sum)
	}
}
