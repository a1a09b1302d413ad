package termtext

import "math"

var bars = []rune("▁▂▃▄▅▆▇█")

// Sparkline draws a bar for each value, on a scale that includes zero, and a space for one that is not finite.
func Sparkline(values []float64) string {
	var low, high float64
	for _, x := range values {
		if isFinite(x) {
			low, high = min(low, x), max(high, x)
		}
	}
	line := make([]rune, len(values))
	for i, x := range values {
		switch {
		case !isFinite(x):
			line[i] = ' '
		case x == low:
			line[i] = bars[0]
		default: // halved, so that the range cannot overflow
			line[i] = bars[int(math.Ceil((x/2-low/2)/max(high/2-low/2, math.SmallestNonzeroFloat64)*float64(len(bars)-1)))]
		}
	}
	return string(line)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Shorten fits text to width by leaving out its middle, since both ends of a name tell it apart.
func Shorten(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	head := max(width-1, 0) / 3
	return string(runes[:head]) + "…" + string(runes[len(runes)-max(width-1-head, 0):])
}
