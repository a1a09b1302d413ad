package blame_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/blame"
	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
)

// stream has a row for each location, with a letter for each second: the region, or . and , for two ways to wait.
func stream(rows ...string) *tracetest.Stream {
	const letters = "ab.,"
	s := new(tracetest.Stream)
	s.Defined.Regions = []trace.Region{{Name: "a"}, {Name: "b"}, {Name: "idle", Role: trace.Wait}, {Name: "receive", Role: trace.Flow}}
	for i, row := range rows {
		s.Defined.Processes = append(s.Defined.Processes, trace.Process{Rank: i})
		s.Defined.Locations = append(s.Defined.Locations, trace.Location{Process: i, Kind: trace.Thread})
		for at, letter := range []byte(row) {
			e := trace.Event{Time: time.Duration(at) * time.Second, Kind: trace.Enter, Location: int32(i), Ref: int32(slices.Index([]byte(letters), letter))}
			s.Events = append(s.Events, e)
			e.Time, e.Kind = e.Time+time.Second, trace.Leave
			s.Events = append(s.Events, e)
		}
	}
	slices.SortStableFunc(s.Events, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
	return s
}

func blamed(t rapid.TB, spells []blame.Spell, rows ...string) map[string]float64 {
	p, err := blame.During(stream(rows...), spells)
	if err != nil {
		t.Fatal(err)
	}
	self, _ := profiletest.Cells(t, p)
	byPath := map[string]float64{}
	for cell, x := range self {
		if cell.Metric == "time" {
			byPath[cell.Path] += x
		}
	}
	return byPath
}

func TestTheLongestSpellsOfOneLocation(t *testing.T) {
	rows := []string{"a.a..,a,,a", "aaabbbaab.", ".........."}
	spells, err := blame.Longest(stream(rows...), func(l int32) bool { return l == 0 }, 2)
	want := []blame.Spell{{Region: 2, Start: 3 * time.Second, End: 6 * time.Second}, {Region: 3, Start: 7 * time.Second, End: 9 * time.Second}}
	if err != nil || !slices.Equal(spells, want) {
		t.Fatalf("got %v, %v", spells, err)
	}
	if got := blamed(t, spells, rows...); !maps.Equal(got, map[string]float64{"a": 1, "b": 4}) {
		t.Errorf("blamed %v", got)
	}
}

func TestAllSpellsAgainstCountingSeconds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.StringMatching(`[ab.,]{12}`), 1, 4).Draw(t, "rows")
		want := map[string]float64{}
		for _, idler := range rows {
			for _, worker := range rows {
				for at := range idler {
					if idler[at] < 'a' && worker[at] >= 'a' {
						want[worker[at:at+1]]++
					}
				}
			}
		}
		all, _ := blame.Longest(stream(rows...), nil, 0)
		if got := blamed(t, all, rows...); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if two, _ := blame.Longest(stream(rows...), nil, 2); !slices.Equal(two, all[:min(2, len(all))]) {
			t.Errorf("%v does not begin with %v", all, two)
		}
	})
}
