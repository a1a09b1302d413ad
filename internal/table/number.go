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
