//go:build !linux

package main

import "math"

// peakBytes is unknown here.
func (usage) peakBytes() float64 { return math.NaN() }
