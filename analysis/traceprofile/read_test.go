package traceprofile

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
)

func check(t *testing.T, s *tracetest.Stream, want map[string]float64, notes ...string) {
	t.Helper()
	p, err := Read(s)
	if err != nil {
		t.Fatal(err)
	}
	self, _ := profiletest.Cells(t, p)
	got := map[string]float64{}
	for c, x := range self {
		got[fmt.Sprintf("%s %d %s", c.Metric, c.Location.Rank, c.Path)] += x
	}
	if !maps.Equal(got, want) || !slices.Equal(p.Shape().Notes, notes) {
		t.Errorf("got %v and %q, want %v and %q", got, p.Shape().Notes, want, notes)
	}
}

func TestRegions(t *testing.T) {
	const a, b = 0, 1
	s := &tracetest.Stream{Defined: trace.Definitions{
		Processes: []trace.Process{{}}, Locations: []trace.Location{{ID: 1}}, Regions: []trace.Region{{Name: "a"}, {Name: "b"}},
	}}
	for i, e := range []trace.Event{
		{Kind: trace.Enter, Ref: a},
		{Kind: trace.Enter, Ref: b}, {Kind: trace.Leave, Ref: b},
		{Kind: trace.Enter, Ref: a}, {Kind: trace.Leave, Ref: a},
		{Kind: trace.Enter, Ref: b}, {Kind: trace.Leave, Ref: b},
		{Kind: trace.Leave, Ref: a},
		{Kind: trace.Enter, Ref: b, Flags: trace.Inferred}, {Kind: trace.Leave, Ref: b},
	} {
		e.Time = time.Duration(i*i) * time.Second
		s.Events = append(s.Events, e)
	}
	check(t, s, map[string]float64{
		"time 0 a": 1 + 5 + 9 + 13, "time 0 a;b": 3 + 11, "time 0 a;a": 7, "time 0 b": 17,
		"visits 0 a": 1, "visits 0 a;b": 2, "visits 0 a;a": 1,
	})
}

func TestSamplesAndCounters(t *testing.T) {
	s := tracetest.EveryKind()
	s.Defined.Regions = []trace.Region{{Name: "work"}, {Name: "task"}}
	s.Defined.Metrics = append(s.Defined.Metrics, trace.Metric{Name: "sent", Cumulative: true})
	for _, reading := range []int64{10, 14} {
		s.Events = append(s.Events, trace.Event{Time: 9000, Kind: trace.Value, Location: 2, Ref: 1, Size: reading, Flags: trace.Whole | trace.Inexact})
	}
	check(t, s, map[string]float64{
		"time 0 work": 7999e-9, "time 1 task": 500e-9, "visits 0 work": 1, "visits 1 task": 1, "level 0 main;leaf": 0.5, "sent 1 ": 4,
	}, "some were dropped", "some readings of sent are estimates")
}

func TestWorkLeavesWaitingOut(t *testing.T) {
	check(t, &tracetest.Stream{
		Defined: trace.Definitions{
			Processes: []trace.Process{{}}, Locations: []trace.Location{{ID: 1}}, Regions: []trace.Region{{Name: "a"}, {Name: "idle", Role: trace.Wait}},
		},
		Events: []trace.Event{
			{Kind: trace.Enter}, {Time: time.Second, Kind: trace.Enter, Ref: 1},
			{Time: 8 * time.Second, Kind: trace.Leave, Ref: 1}, {Time: 10 * time.Second, Kind: trace.Leave},
		},
	}, map[string]float64{"time 0 a": 3, "time 0 a;idle": 7, "visits 0 a": 1, "visits 0 a;idle": 1, "work 0 a": 3})
}
