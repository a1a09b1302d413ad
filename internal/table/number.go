package table

import (
	"math"
	"strconv"
)

// Count writes n for people, with commas between groups of digits.
func Count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Rounded writes x for people: four digits, or all those before the point.
func Rounded(x float64) string {
	if size := math.Abs(x); size >= 999.95 && size < 1e18 {
		return Count(int64(math.Round(x)))
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// Prefixed writes x where room is short: from ten thousand on, in three digits and an SI prefix.
func Prefixed(x float64) string {
	if size := math.Abs(x); size < 9999.5 && size >= 99.95 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	scaled := x
	for _, prefix := range []string{"", "k", "M", "G", "T", "P", "E"} {
		if math.Abs(scaled) < 999.5 {
			return strconv.FormatFloat(scaled, 'g', 3, 64) + prefix
		}
		scaled /= 1000
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}
