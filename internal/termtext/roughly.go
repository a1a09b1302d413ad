package termtext

import (
	"math"
	"strconv"
)

// Roughly writes a time for a sentence, as "1.25 s" or "600 ms".
func Roughly(seconds float64) string {
	x, unit := seconds, "s"
	for _, smaller := range []string{"ms", "µs", "ns"} {
		if x > 0 && x < 1 {
			x, unit = 1000*x, smaller
		}
	}
	steps := 1.0
	if x < 10 {
		steps = 100
	} else if x < 1000 {
		steps = 10
	}
	return strconv.FormatFloat(math.Round(x*steps)/steps, 'f', -1, 64) + " " + unit
}
