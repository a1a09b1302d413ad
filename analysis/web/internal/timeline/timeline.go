// Package timeline answers the questions of the report's timeline. Pictures are cut into
// fixed tiles at each level of zoom, so that the single file can hold the coarser ones.
package timeline

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"sync"
	"time"

	"github.com/sdekit/sdekit/analysis/waits"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

// New returns the part, which is empty if the run has no trace.
func New(run *page.Run) page.Part {
	if run.Trace == nil {
		return page.Part{}
	}
	indexed := sync.OnceValues(func() (*index, error) {
		events, err := run.Trace()
		if err != nil {
			return nil, err
		}
		defer events.Close()
		return read(events)
	})
	question := func(answer func(*index, page.Args) (any, error)) page.Question {
		return func(args page.Args) (any, error) {
			x, err := indexed()
			if err != nil {
				return nil, err
			}
			return answer(x, args)
		}
	}
	once := func(q page.Question) page.Question {
		answer := sync.OnceValues(func() (any, error) { return q(nil) })
		return func(page.Args) (any, error) { return answer() }
	}
	pathSeconds := sync.OnceValue(func() (seconds float64) {
		if result, err := run.Waits(); err == nil {
			for _, v := range result.Values(waits.CriticalPath) {
				seconds += v.Seconds
			}
		}
		return seconds
	})
	return page.Part{
		Views: []string{"timeline"},
		Questions: map[string]page.Question{
			"timeline":         once(question(func(x *index, _ page.Args) (any, error) { return x.overview(), nil })),
			"timeline-tile":    question(askTile),
			"timeline-counter": question(askCounter),
			"timeline-summary": question(askSummary),
			"timeline-path": question(func(x *index, args page.Args) (any, error) {
				if x.Unlinked() { // its path would only be the last location to work
					return path{Runs: [][3]int32{}}, nil
				}
				s, badSpan := x.span(args)
				result, err := run.Waits()
				if err = cmp.Or(badSpan, err); err != nil {
					return nil, err
				}
				return path{pathSeconds(), x.path(result.Path, s)}, nil
			}),
			"timeline-curves": once(question(func(x *index, _ page.Args) (any, error) {
				events, err := run.Trace()
				if err != nil {
					return nil, err
				}
				defer events.Close()
				return readCurves(events, x.End-x.Start), nil
			})),
		},
		Save: func(keep func(string, page.Args) (any, error)) (string, error) {
			x, err := indexed()
			if err != nil {
				return "", err
			}
			return x.save(keep)
		},
	}
}

func (x *index) top() int            { return bits.Len64(uint64(x.End-x.Start-1) / tileBins) }
func (x *index) tiles(level int) int { return int((x.End-x.Start-1)>>level/tileBins) + 1 }
func (x *index) pages() int          { return (len(x.rows) + tileRows - 1) / tileRows }

// span reads times as 64 bits, which an int may not have.
func (x *index) span(args page.Args) (span, error) {
	level, err := args.Int("level", x.top()+1)
	if err != nil {
		return span{}, err
	}
	tile, err := strconv.ParseInt(args["tile"], 10, 64)
	if err != nil || tile < 0 || tile > int64(x.End-x.Start-1)>>level/tileBins {
		return span{}, fmt.Errorf("this run has no tile %q", args["tile"])
	}
	return span{x.Start + time.Duration(tile*tileBins)<<level, level}, nil
}

func askTile(x *index, args page.Args) (any, error) {
	s, badSpan := x.span(args)
	rows, err := args.Int("page", x.pages())
	if err = cmp.Or(badSpan, err); err != nil {
		return nil, err
	}
	return x.tile(s, rows), nil
}

func askCounter(x *index, args page.Args) (any, error) {
	s, badSpan := x.span(args)
	track, err := args.Int("counter", len(x.tracks))
	if err = cmp.Or(badSpan, err); err != nil {
		return nil, err
	}
	return x.points(x.tracks[track], s), nil
}

func askSummary(x *index, args page.Args) (any, error) {
	from, badFrom := strconv.ParseInt(args["from"], 10, 64)
	to, badTo := strconv.ParseInt(args["to"], 10, 64)
	if badFrom != nil || badTo != nil || from > to {
		return nil, fmt.Errorf("%q to %q is no interval in nanoseconds", args["from"], args["to"])
	}
	inRun := func(t int64) time.Duration { return min(max(time.Duration(t), x.Start), x.End) }
	return x.summary(inRun(from), inRun(to)), nil
}
