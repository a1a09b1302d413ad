package termtext

import (
	"math"
	"slices"
	"testing"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"größe in µs": "größe in µs",
		"a\x1b[2J":    `"a\x1b[2J"`,
		"a\u009b2J":   `"a\u009b2J"`,
		"a\nb":        `"a\nb"`,
		"\xff":        `"\xff"`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestWrap(t *testing.T) {
	got, want := Wrap("µµ bb c unbreakable d", 5), []string{"µµ bb", "c", "unbreakable", "d"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0s", 1.2345e-6: "1.23µs", 0.0456789: "45.7ms", 83.21: "1m23.2s", math.NaN(): "-"} {
		if got := Seconds(seconds); got != want {
			t.Errorf("Seconds(%v) = %s, want %s", seconds, got, want)
		}
	}
}
