package timeline

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

func newStream(locations int, kind trace.LocationKind) *tracetest.Stream {
	s := &tracetest.Stream{Defined: trace.Definitions{
		Processes: []trace.Process{{Rank: -1}},
		Regions:   []trace.Region{{Name: "a"}, {Name: "b"}, {Name: "idle", Role: trace.Wait}},
	}}
	for i := range locations {
		s.Defined.Locations = append(s.Defined.Locations, trace.Location{Kind: kind, ID: uint64(i)})
	}
	return s
}

func mustRead(t rapid.TB, s trace.Stream) *index {
	x, err := read(s)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

const outside = -1

// drawRun also returns the naive reading: each location's innermost region in each nanosecond of its life.
func drawRun(t *rapid.T) (s *tracetest.Stream, innermost []map[time.Duration]int32) {
	s = newStream(rapid.SampledFrom([]int{1, 3, packAbove + 12}).Draw(t, "locations"), trace.Goroutine)
	for location := range int32(len(s.Defined.Locations)) {
		now, open, at := time.Duration(rapid.IntRange(0, 3000).Draw(t, "born")), []int32{outside}, map[time.Duration]int32{}
		for moves := rapid.IntRange(1, 12).Draw(t, "moves"); ; moves-- {
			e := trace.Event{Time: now, Location: location, Kind: trace.Leave, Ref: open[len(open)-1]}
			if len(open) == 1 || moves > 0 && rapid.Bool().Draw(t, "deeper") {
				e.Kind, e.Ref = trace.Enter, rapid.Int32Range(0, 2).Draw(t, "region")
				open = append(open, e.Ref)
			} else {
				open = open[:len(open)-1]
			}
			if s.Events = append(s.Events, e); moves <= 0 && len(open) == 1 {
				break
			}
			for range rapid.IntRange(0, 40).Draw(t, "length") {
				at[now] = open[len(open)-1]
				now++
			}
		}
		innermost, s.Defined.End = append(innermost, at), max(s.Defined.End, now)
	}
	slices.SortStableFunc(s.Events, func(a, b trace.Event) int { return int(a.Time - b.Time) })
	return s, innermost
}

func TestSummaryAgreesWithANaiveReading(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, innermost := drawRun(t)
		x := mustRead(t, s)
		from := time.Duration(rapid.Int64Range(0, int64(x.End)).Draw(t, "from"))
		to := time.Duration(rapid.Int64Range(int64(from), int64(x.End)).Draw(t, "to"))
		want := map[string]float64{}
		for _, at := range innermost {
			for now, region := range at {
				if from <= now && now < to {
					want[[]string{"(outside regions)", "a", "b", "idle"}[region+1]]++
				}
			}
		}
		lines := x.summary(from, to).Lines
		if len(lines) != len(want) || slices.ContainsFunc(lines, func(l line) bool { return math.Round(l.Seconds*1e9) != want[l.Name] }) {
			t.Fatalf("got %v, want %v ns", lines, want)
		}
	})
}

func TestTilesAgreeWithANaiveReading(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, innermost := drawRun(t)
		x := mustRead(t, s)
		level, page := rapid.IntRange(0, 5).Draw(t, "level"), rapid.IntRange(0, x.pages()-1).Draw(t, "page")
		within := span{time.Duration(rapid.IntRange(0, x.tiles(level)-1).Draw(t, "tile")*tileBins) << level, level}
		tile := x.tile(within, page)
		for i, runs := range tile.Rows {
			var alive, waiting [tileBins]int32
			var spent [tileBins][4]int32
			for _, location := range x.rows[page*tileRows+i] {
				for now, region := range innermost[location] {
					if bin := within.bin(now); bin >= 0 && bin < tileBins {
						alive[bin]++
						spent[bin][region+1]++
						waiting[bin] = spent[bin][3]
					}
				}
			}
			var bins []run
			for _, r := range runs {
				bins = append(bins, slices.Repeat([]run{r}, int(r[0]))...)
			}
			for bin, r := range append(bins, slices.Repeat([]run{{1, -1}}, tileBins-len(bins))...) {
				share := func(n int32) int32 { return int32(math.Round(float64(n) * shares / float64(int(1)<<level))) }
				if (r[1] < 0) != (alive[bin] == 0) || r[2] != share(alive[bin]) || r[3] != share(waiting[bin]) {
					t.Fatalf("row %d, bin %d: %v for %v", i, bin, r, spent[bin])
				} else if r[1] < 0 {
					continue
				}
				path := append([]int32{outside}, tile.Stacks[r[1]].Regions...)
				if shown := path[len(path)-1]; spent[bin][shown+1] == 0 || (shown == 2) != (2*waiting[bin] > alive[bin]) {
					t.Fatalf("row %d, bin %d: region %d for %v", i, bin, shown, spent[bin])
				}
			}
		}
	})
}

func TestShortLivedGoroutinesShareRows(t *testing.T) {
	s := newStream(100_000, trace.Goroutine)
	for i := range int32(100_002) { // three are alive at once
		if i < 100_000 {
			s.Events = append(s.Events, trace.Event{Time: time.Duration(i), Location: i, Kind: trace.Enter})
		}
		if i >= 2 {
			s.Events = append(s.Events, trace.Event{Time: time.Duration(i), Location: i - 2, Kind: trace.Leave})
		}
	}
	if x := mustRead(t, s); len(x.rows) != 3 || len(slices.Concat(x.rows...)) != 100_000 {
		t.Errorf("%d rows hold %d goroutines", len(x.rows), len(slices.Concat(x.rows...)))
	}
}

func TestMessagesOfManyThreads(t *testing.T) {
	const threads, rounds = 2000, 10
	s := newStream(threads, trace.Thread)
	for i := range int32(threads * rounds) {
		s.Events = append(s.Events,
			trace.Event{Time: time.Duration(i), Location: i % threads, Kind: trace.Send, ID: uint64(i), Size: 8},
			trace.Event{Time: time.Duration(i), Location: i % 2, Kind: trace.Receive, ID: uint64(i)})
	}
	x := mustRead(t, s)
	m := x.matrix(0, x.End)
	if m.Messages != threads*rounds || m.Bytes != 8*m.Messages || len(m.Parties) != matrixSide || m.Cells[1] != [4]int64{1, 0, 630, 5040} {
		t.Errorf("the matrix is %v", m)
	}
	if n := x.matrix(100, 200).Messages; n != 100 {
		t.Errorf("%d messages in 100 ns", n)
	}
	arrows, stride := x.arrows(span{0, x.top()}, 0)
	if stood := len(arrows) * int(stride); len(arrows) > tileArrows || stood < threads*rounds*9/10 || stood > threads*rounds*11/10 {
		t.Errorf("%d arrows, one in %d", len(arrows), stride)
	}
}

func TestCumulativeCounterIsARateWithGaps(t *testing.T) {
	x := index{Definitions: &trace.Definitions{End: 100, Metrics: []trace.Metric{{Cumulative: true}}}}
	readings := track{times: []time.Duration{0, 1, 16, 32, 48, 64}, values: []float64{0, 4, 19, math.NaN(), 30, 62}}
	got := x.points(&readings, span{})
	for i := range got {
		got[i][2], got[i][3] = page.Number(math.Round(float64(got[i][2]))), page.Number(math.Round(float64(got[i][3])))
	}
	if want := []point{{0, 4, 1e9, 4e9}, {4, 16, 1e9, 1e9}, {48, 64, 2e9, 2e9}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

type reader struct{ trace.Stream }

func (reader) Close() error { return nil }

func TestQuestionsBeyondTheRunAreRefused(t *testing.T) {
	part := New(&page.Run{Trace: func() (trace.Reader, error) { return reader{tracetest.EveryKind()}, nil }})
	for question, args := range map[string]page.Args{
		"timeline-tile":    {"level": "0", "tile": strconv.FormatInt(math.MaxInt64, 10)},
		"timeline-counter": {"tile": "0", "counter": "99"},
		"timeline-summary": {"from": "5", "to": "4"},
	} {
		if _, err := part.Questions[question](args); err == nil || !strings.Contains(err.Error(), " no ") {
			t.Errorf("%s: %v", args.Key(question), err)
		}
	}
}
