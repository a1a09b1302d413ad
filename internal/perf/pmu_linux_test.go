//go:build amd64 || arm64

package perf

import (
	"math"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf/perftest"
)

func TestPMUGroupsLeaveRoomForTheWatchdog(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	defer func(real func() bool) { watchdogOn = real }(watchdogOn)
	names := append(slices.Repeat([]string{"instructions"}, 6), "task-clock", "cycles", "page-faults")
	for on, want := range map[bool][]int{false: {7, 2}, true: {6, 2, 1}} {
		watchdogOn = func() bool { return on }
		var sizes []int
		for _, g := range newSet(t, Thread, names...).plan.groups {
			sizes = append(sizes, len(g.members))
		}
		if !slices.Equal(sizes, want) {
			t.Errorf("watchdog %v: groups of %v, want %v", on, sizes, want)
		}
	}
}

// The emulator has one kind of core, so two encodings that cannot have a
// counter at the same time stand in for those of a hybrid processor.
func TestPMUSumsEncodingsThatTakeTurns(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	event := probe(t, "instructions:u")
	event.Encodings = slices.Repeat(event.Encodings, 2)
	plan, err := newPlan(Process, []Event{event})
	if err != nil {
		t.Fatal(err)
	}
	for i := range plan.groups {
		plan.groups[i].members[0].attr.Bits |= unix.PerfBitExclusive
	}
	set := newSet(t, Process, "instructions", "instructions")
	set.plan, set.source = plan, plan.source()

	const planted = 100_000_000
	start(t, set)
	perftest.Execute(planted)
	err = set.Refresh()
	if n, coverage := set.Growth(0); err != nil || math.Abs(float64(n)/planted-1) > 0.005 || coverage < 0.99 {
		t.Errorf("got %d with coverage %v and error %v, want %d", n, coverage, err, planted)
	}
}
