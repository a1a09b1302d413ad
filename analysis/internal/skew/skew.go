// Package skew finds how far the clocks of a run's processes disagree, from the order that
// its events must have: no message arrives before it is sent, and no party leaves a
// barrier before another enters.
package skew

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	maxReadings = 6
	maxListed   = 8
	maxShift    = time.Duration(1 << 59)
)

// A bound says that the clock of one process must be moved by at least some amount more than another's.
type bound struct {
	earlier, later int
	least          time.Duration
}

// Find returns the least time to add to each process's events, and notes that say so. Each
// call of open must give the whole run anew, unshifted. It is read once if nothing is out of order,
// and not at all if there is one process or nothing that could link two.
//
// If clocks drift so that no shifts are right, these make the worst error least.
func Find(defs *trace.Definitions, open func() (trace.Stream, error)) (shifts []time.Duration, notes []string, err error) {
	shifts = make([]time.Duration, len(defs.Processes))
	if len(shifts) < 2 || !slices.ContainsFunc(defs.Regions, func(r trace.Region) bool { return r.Role == trace.Flow || binds(r.Role) }) {
		return shifts, nil, nil
	}
	// A barrier binds every pair of its parties, which is too many to keep. So each reading
	// adds only the bounds that are tightest under the shifts so far.
	found := &evidence{least: map[link]time.Duration{}, ambiguous: map[int32]bool{}}
	var worst, tolerated time.Duration
	for reading := 1; ; reading++ {
		s, err := open()
		if err == nil {
			err = found.gather(s, shifts)
		}
		if err != nil {
			return nil, nil, err
		}
		bounds := found.bounds()
		if worst = violation(bounds, shifts); worst <= tolerated || reading == maxReadings {
			break
		}
		if shifts, tolerated = solve(bounds, len(shifts)); !found.barriers {
			worst = violation(bounds, shifts)
			break
		}
	}
	return shifts, describe(defs, shifts, worst), nil
}

func violation(bounds []bound, shifts []time.Duration) (worst time.Duration) {
	for _, b := range bounds {
		worst = max(worst, b.least+shifts[b.earlier]-shifts[b.later])
	}
	return worst
}

// solve returns the least shifts for the least tolerance that has any.
func solve(bounds []bound, processes int) ([]time.Duration, time.Duration) {
	if shifts, ok := relax(bounds, processes, 0); ok {
		return shifts, 0
	}
	best := make([]time.Duration, processes)
	low, high := time.Duration(0), violation(bounds, best)
	for high-low > 1 {
		middle := low + (high-low)/2
		if shifts, ok := relax(bounds, processes, middle); ok {
			best, high = shifts, middle
		} else {
			low = middle
		}
	}
	return best, high
}

// relax is Bellman and Ford's method. It fails if bounds contradict each other around a cycle.
func relax(bounds []bound, processes int, tolerance time.Duration) ([]time.Duration, bool) {
	shifts, steps := make([]time.Duration, processes), make([]int, processes)
	for changed := true; changed; {
		changed = false
		for _, b := range bounds {
			if least := shifts[b.earlier] + b.least - tolerance; least > shifts[b.later] {
				shifts[b.later], steps[b.later], changed = least, steps[b.earlier]+1, true
				if steps[b.later] >= processes || least > maxShift {
					return nil, false
				}
			}
		}
	}
	return shifts, true
}

func describe(defs *trace.Definitions, shifts []time.Duration, worst time.Duration) (notes []string) {
	var moved []string
	for i, shift := range shifts {
		if shift > 0 {
			moved = append(moved, fmt.Sprintf("%v by %v", defs.Processes[i], shift))
		}
	}
	if len(moved) > maxListed {
		moved = append(moved[:maxListed], fmt.Sprintf("and %d more by up to %v", len(moved)-maxListed, slices.Max(shifts)))
	}
	if len(moved) > 0 {
		notes = append(notes, "the processes' clocks disagree, so events were moved later: "+strings.Join(moved, ", "))
	}
	if worst > 0 {
		notes = append(notes, fmt.Sprintf("the processes' clocks drift: some messages or barriers are still out of order, by up to %v", worst))
	}
	return notes
}
