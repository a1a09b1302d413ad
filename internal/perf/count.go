package perf

import "math"

// A Count is the kernel's reading of one encoding. The times are in
// nanoseconds, and advance only while the task is on a CPU.
type Count struct {
	Value   uint64
	Enabled uint64 // time for which it was wanted
	Running uint64 // time for which it had a counter
}

// wholeCoverage allows for a hybrid event's encodings being read one after
// another, so that their shares do not add up to exactly 1.
const wholeCoverage = 0.999

// Between returns the growth of an event from one reading of its encodings to
// a later one. Subtracting comes before scaling: the other way round, a change
// of rate could make the result negative. Coverage is 0 if it never ran.
func Between(before, after []Count) (value uint64, coverage float64) {
	multiplexed := false
	for i, now := range after {
		then := before[i]
		value += growth(then.Value, now.Value)
		enabled, running := growth(then.Enabled, now.Enabled), growth(then.Running, now.Running)
		if running < enabled {
			multiplexed = true
			coverage += float64(running) / float64(enabled)
		} else if enabled > 0 {
			coverage++
		}
	}
	switch {
	case !multiplexed, len(after) > 1 && coverage >= wholeCoverage:
		return value, 1
	case coverage == 0:
		return 0, 0
	default:
		return uint64(min(math.Round(float64(value)/coverage), 1<<62)), coverage
	}
}

func growth(then, now uint64) uint64 { return now - min(then, now) }
