package sdetrace

import (
	"math"
	"sort"
	"time"

	"github.com/sdekit/sdekit/internal/tracefile"
)

// longestRun keeps sums of times from overflowing.
const longestRun = time.Duration(1 << 61)

// A clock turns one file's ticks into the run's time. More ticks never give less time.
type clock struct {
	points  []tracefile.Clock // rising, and with the first at 0 on the monotonic clock
	started int64             // where the first was on that clock
	wall    int64             // of the first
	offset  time.Duration     // of the first, from the run's start
}

func (c *clock) add(p tracefile.Clock) {
	if !(p.NanosPerTick > 0 && p.NanosPerTick <= 1e9) || p.Monotonic > int64(longestRun) {
		return
	}
	if n := len(c.points); n == 0 {
		c.wall, c.started = p.Wall, p.Monotonic
		p.Monotonic = 0
	} else if p.Monotonic -= c.started; p.Ticks <= c.points[n-1].Ticks || p.Monotonic < c.points[n-1].Monotonic {
		return
	}
	c.points = append(c.points, p)
}

// A segment is a stretch over which time is linear in ticks.
type segment struct {
	from, until  int64
	time, latest time.Duration
	rate         float64
}

func (s *segment) at(ticks int64) time.Duration {
	elapsed := float64(ticks-s.from) * s.rate
	if elapsed > float64(longestRun) {
		return min(s.time+longestRun, s.latest)
	}
	return min(s.time+time.Duration(elapsed), s.latest)
}

// segment returns the one that holds ticks. All before the first point are at that point.
func (c *clock) segment(ticks int64) segment {
	next := sort.Search(len(c.points), func(i int) bool { return c.points[i].Ticks > ticks })
	p := c.points[max(next-1, 0)]
	s := segment{p.Ticks, math.MaxInt64, c.offset + time.Duration(p.Monotonic), math.MaxInt64 - 1, p.NanosPerTick}
	if next == 0 {
		s.until, s.rate = p.Ticks, 0
	} else if next < len(c.points) {
		q := c.points[next]
		s.until, s.latest = q.Ticks, c.offset+time.Duration(q.Monotonic)
		s.rate = float64(q.Monotonic-p.Monotonic) / float64(q.Ticks-p.Ticks)
	}
	return s
}

func (c *clock) at(ticks int64) time.Duration {
	s := c.segment(ticks)
	return s.at(ticks)
}
