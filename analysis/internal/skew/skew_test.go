package skew

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
)

const flow, barrier = 0, 1

func find(t rapid.TB, processes int, events []trace.Event) (shifts []time.Duration, notes string, readings int) {
	defs := trace.Definitions{Processes: make([]trace.Process, processes), Regions: []trace.Region{{Role: trace.Flow}, {Role: trace.Barrier}}}
	for i := range processes {
		defs.Locations = append(defs.Locations, trace.Location{Process: i})
	}
	slices.SortStableFunc(events, func(a, b trace.Event) int { return cmp.Compare(a.Time, b.Time) })
	shifts, all, err := Find(&defs, func() (trace.Stream, error) {
		readings++
		return &tracetest.Stream{Defined: defs, Events: events}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return shifts, strings.Join(all, "\n"), readings
}

func message(id uint64, from int32, sent time.Duration, to int32, received time.Duration) []trace.Event {
	return []trace.Event{{Kind: trace.Send, Ref: flow, ID: id, Location: from, Time: sent}, {Kind: trace.Receive, Ref: flow, ID: id, Location: to, Time: received}}
}

func TestMessages(t *testing.T) {
	for name, c := range map[string]struct {
		events []trace.Event
		want   []time.Duration
		note   string
	}{
		"in order":          {message(1, 0, 10, 1, 10), []time.Duration{0, 0, 0}, ""},
		"a chain":           {append(message(1, 0, 100, 1, 70), message(2, 1, 80, 2, 90)...), []time.Duration{0, 30, 20}, "by 30ns"},
		"drift":             {append(message(1, 0, 100, 1, 70), message(2, 1, 200, 0, 210)...), []time.Duration{0, 20, 0}, "still out of order, by up to 10ns"},
		"each has its flow": {append(message(1, 0, 10, 0, 40), message(1, 1, 20, 1, 30)...), []time.Duration{0, 0, 0}, ""},
	} {
		shifts, notes, readings := find(t, 3, c.events)
		if !slices.Equal(shifts, c.want) || !strings.Contains(notes, c.note) || (notes == "") != (c.note == "") || readings != 1 {
			t.Errorf("%s: %v and %q from %d readings", name, shifts, notes, readings)
		}
	}
	if _, _, readings := find(t, 1, nil); readings != 0 {
		t.Error("one process is read")
	}
}

func TestBarriersEndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		behind := rapid.SliceOfN(rapid.Int64Range(0, 5000), 2, 8).Draw(t, "behind")
		var events []trace.Event
		for round := range int64(5) {
			for p, b := range behind {
				e := trace.Event{Kind: trace.Enter, Ref: barrier, ID: uint64(round), Size: int64(len(behind)), Location: int32(p)}
				e.Time = time.Duration(1e4 + 1000*round - b - rapid.Int64Range(0, 400).Draw(t, "early"))
				events = append(events, e)
				e.Kind, e.Time = trace.Leave, time.Duration(1e4+1000*round-b+rapid.Int64Range(0, 400).Draw(t, "late"))
				events = append(events, e)
			}
		}
		shifts, notes, _ := find(t, len(behind), events)
		for _, enter := range events {
			for _, leave := range events {
				if enter.ID == leave.ID && enter.Kind < leave.Kind && enter.Time+shifts[enter.Location] > leave.Time+shifts[leave.Location] {
					t.Fatalf("%+v is after %+v with %v: %s", enter, leave, shifts, notes)
				}
			}
		}
		for p, shift := range shifts {
			if shift > time.Duration(behind[p]-slices.Min(behind)) {
				t.Fatalf("%v are more than the true shifts", shifts)
			}
		}
	})
}
