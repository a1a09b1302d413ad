package otf2

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/testenv"
)

// read returns all of an archive, which must keep the promises of a stream.
func read(t testing.TB, path string) (*Reader, []trace.Event) {
	t.Helper()
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	var events []trace.Event
	if err := trace.Verify(r, func(e *trace.Event, _ int) { events = append(events, *e) }); err != nil {
		t.Fatal(err)
	}
	return r, events
}

func TestCorpusCounts(t *testing.T) {
	type counts struct{ enters, sends, matched, collectives, values int }
	for name, want := range map[string]counts{
		"ping-pong":             {42, 16, 16, 0, 0},
		"ping-pong-papi":        {42, 16, 16, 0, 84 * 3},
		"eztrace-skewed":        {72, 10, 10, 44, 0},
		"planted-chain":         {140, 10, 10, 40, 0},
		"planted-late-receiver": {42, 4, 4, 8, 0},
		"planted-drift":         {180, 0, 0, 80, 0},
	} {
		r, events := read(t, testenv.Corpus(t, "otf2/"+name))
		var got counts
		var matcher trace.Matcher[trace.Event]
		var kinds [trace.Post + 1]int
		missing := map[[2]uint64]int64{}
		for _, e := range events {
			kinds[e.Kind]++
			if e.Kind == trace.Send || e.Kind == trace.Receive {
				if send, ok := matcher.Match(&e, e); ok && send.Kind == trace.Send && send.Size == e.Size {
					got.matched++
				}
			} else if e.Kind == trace.Enter && r.defs.Regions[e.Ref].Role.Meets() {
				round := [2]uint64{uint64(e.Ref), e.ID}
				if missing[round] = (missing[round] + 1) % e.Size; e.Size > 1 && e.ID != 0 {
					got.collectives++
				}
			}
		}
		got.enters, got.sends, got.values = kinds[trace.Enter], kinds[trace.Send], kinds[trace.Value]
		if got != want || kinds[trace.Sent] != want.sends {
			t.Errorf("%s: %+v and %d sent, want %+v", name, got, kinds[trace.Sent], want)
		}
		for round, n := range missing {
			if n != 0 {
				t.Errorf("%s: round %v lacks parties", name, round)
			}
		}
		if status := r.Status(); status.Incomplete || len(status.Notes) > 0 && name != "eztrace-skewed" {
			t.Errorf("%s: %+v", name, status)
		}
	}
}

// inclusive adds up the time in regions, by name and rank.
func inclusive(defs *trace.Definitions, events []trace.Event) map[string][4]time.Duration {
	all := map[string][4]time.Duration{}
	for _, e := range events {
		if e.Kind == trace.Enter || e.Kind == trace.Leave {
			name := defs.Regions[e.Ref].Name
			times := all[name]
			if e.Kind == trace.Enter {
				e.Time = -e.Time
			}
			times[defs.Processes[defs.Locations[e.Location].Process].Rank] += e.Time
			all[name] = times
		}
	}
	return all
}

func TestPingPongAsPipitReadsIt(t *testing.T) {
	r, events := read(t, testenv.Corpus(t, "otf2/ping-pong/traces.otf2"))
	times := inclusive(&r.defs, events)
	for name, want := range map[string]float64{"int main(int, char**)": 398.7850, "MPI_Init": 386.9006, "MPI_Send": 3.492071, "MPI_Recv": 2.917957} {
		if got := (times[name][0] + times[name][1]).Seconds() * 1e3; math.Abs(got/want-1) > 2e-6 {
			t.Errorf("%s takes %v ms, want %v", name, got, want)
		}
	}
	var bytes [2]int64
	for _, e := range events {
		if e.Kind == trace.Send {
			bytes[e.Location] += e.Size
		}
	}
	if bytes != [2]int64{4177920, 4177920} {
		t.Errorf("%v bytes are sent", bytes)
	}
}

func TestCountersAreValues(t *testing.T) {
	r, events := read(t, testenv.Corpus(t, "otf2/ping-pong-papi"))
	for i, want := range []float64{98850, 2191, 421} {
		if m := r.defs.Metrics[events[i].Ref]; events[i].Float() != want || !m.Cumulative || !strings.HasPrefix(m.Name, "PAPI_") {
			t.Errorf("%+v is %v, want %v", m, events[i].Float(), want)
		}
	}
}

func TestSkewedClocksAreAligned(t *testing.T) {
	r, events := read(t, testenv.Corpus(t, "otf2/eztrace-skewed"))
	t.Log(r.Status().Notes, r.defs.End)
	// Five times, rank 1 waits for the 40 ms by which rank 0 sleeps longer.
	var late time.Duration
	var entered [4]time.Duration
	for _, e := range events {
		if e.Kind == trace.Enter {
			entered[e.Location] = e.Time
		} else if e.Kind == trace.Send && e.Location == 0 {
			late += entered[0] - entered[1]
		}
	}
	if late < 190*time.Millisecond || late > 210*time.Millisecond {
		t.Errorf("rank 0 is %v late, want 200ms", late)
	}
	if notes := strings.Join(r.Status().Notes, "\n"); !strings.Contains(notes, "clocks disagree") || strings.Contains(notes, "drift") {
		t.Error(notes)
	}
}
