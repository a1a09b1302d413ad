package sdetrace

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	tf "github.com/sdekit/sdekit/internal/tracefile"
)

func TestAWallClockThatIsAnHourBehind(t *testing.T) {
	process := func(rank, wall int64, records ...[]uint64) Input {
		file := tf.AppendDefinitions(tf.FileHeader(), tf.Process{Rank: rank}, tf.Clock{Ticks: 100, Wall: wall, NanosPerTick: 1}, definitions[2], definitions[3], definitions[4])
		file = tf.AppendDefinitions(append(file, chunkOf(records...)...), tf.End{Ticks: 300, Chunks: 1})
		return Input{"t", bytes.NewReader(file), int64(len(file))}
	}
	first, err := NewReader(trace.Window{},
		process(0, 1e18, raw(tf.SwitchHead(0), 7), raw(tf.Send.Head(), 200, 3, 5, 64)),
		process(1, 1e18-int64(time.Hour), raw(tf.SwitchHead(0), 7), raw(tf.EnterHead(3), 140), raw(tf.LeaveWith.Head(), 170, 5)))
	if err != nil {
		t.Fatal(err)
	}
	again, err := first.Again()
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*Reader{first, again} {
		var times []time.Duration
		if err := trace.Verify(r, func(e *trace.Event, _ int) { times = append(times, e.Time) }); err != nil {
			t.Fatal(err)
		}
		if notes := strings.Join(r.Status().Notes, ""); !slices.Equal(times, []time.Duration{70, 100, 100, 100}) || !strings.Contains(notes, "by 1h0m0.00000003s") {
			t.Errorf("events at %v; %s", times, notes)
		}
	}
}
