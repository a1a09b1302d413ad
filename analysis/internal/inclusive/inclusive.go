// Package inclusive turns values that include their descendants into ones that add up.
package inclusive

import "math"

// Self returns what is left of a total without its children's. The two were summed in
// different orders, so a rest within their rounding is zero. Whole numbers have none.
func Self(total, children float64) float64 {
	self, scale := total-children, math.Abs(total)
	if -1e-9*scale < self && self < 1e-12*scale && (total != math.Trunc(total) || children != math.Trunc(children)) {
		return 0
	}
	return self
}
