package trace_test

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
)

func cut(w trace.Window) trace.Reader {
	return trace.Cut(struct {
		trace.Stream
		io.Closer
	}{Stream: tracetest.EveryKind()}, w)
}

func TestCutKeepsTheEventsAndTimeOfItsWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := time.Duration(rapid.IntRange(1, 18).Draw(t, "from")) * 500
		to := from + time.Duration(rapid.IntRange(0, 20).Draw(t, "length"))*500
		var recorded []trace.Event
		var inWork time.Duration
		err := trace.Verify(cut(trace.Window{From: from, To: to}), func(e *trace.Event, _ int) {
			if e.Flags&trace.Inferred == 0 {
				recorded = append(recorded, *e)
			}
			if e.Location == 0 {
				inWork += map[trace.Kind]time.Duration{trace.Enter: -e.Time, trace.Leave: e.Time}[e.Kind]
			}
		})
		want := slices.DeleteFunc(tracetest.EveryKind().Events, func(e trace.Event) bool {
			return e.Time < from || e.Time > to || e.Flags&trace.Inferred != 0
		})
		if err != nil || !slices.Equal(recorded, want) || inWork != max(min(to, 9000)-max(from, 1001), 0) {
			t.Errorf("%v in work, %v\n got %v\nwant %v", inWork, err, recorded, want)
		}
	})
}

func TestCutRefusesAWindowAfterTheEnd(t *testing.T) {
	if err := trace.Verify(cut(trace.Window{From: time.Hour}), nil); err == nil || !strings.Contains(err.Error(), "outside the trace") {
		t.Errorf("got %v", err)
	}
}
