package main

import (
	"fmt"
	"strconv"

	"github.com/sdekit/sdekit/papi"
)

// cellWidth fits the cycles of a run of some minutes.
const cellWidth = 12

func (r row) format(v papi.Value) string {
	switch {
	case v.Err() != nil:
		return "-"
	case r.seconds:
		return formatSeconds(v.Float())
	default:
		return strconv.FormatFloat(v.Float(), 'f', 0, 64)
	}
}

// remark says why a value is missing or not exact.
func remark(v papi.Value) string {
	switch {
	case v.Err() != nil:
		return "  " + reason(v.Err())
	case v.Exact():
		return ""
	default:
		return "  " + v.Marks().String()
	}
}

func formatSeconds(s float64) string {
	switch {
	case s >= 1 || s == 0:
		return fmt.Sprintf("%.2f s", s)
	case s >= 1e-3:
		return fmt.Sprintf("%.1f ms", s*1e3)
	default:
		return fmt.Sprintf("%.1f us", s*1e6)
	}
}
