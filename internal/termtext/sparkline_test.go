package termtext

import (
	"math"
	"testing"
)

func TestSparkline(t *testing.T) {
	for want, values := range map[string][]float64{
		"▁▂▅█": {0, 0.01, 4, 7},
		"▁▁":   {0, 0},
		"█  █": {3, math.NaN(), math.Inf(1), 3},
		"▁▅█":  {-math.MaxFloat64, 0, math.MaxFloat64},
	} {
		if got := Sparkline(values); got != want {
			t.Errorf("%v gives %q, want %q", values, got, want)
		}
	}
}

func TestShorten(t *testing.T) {
	for width, want := range map[int]string{10: "abcdéfghij", 7: "ab…ghij", 1: "…"} {
		if got := Shorten("abcdéfghij", width); got != want {
			t.Errorf("at %d: %q, want %q", width, got, want)
		}
	}
}
