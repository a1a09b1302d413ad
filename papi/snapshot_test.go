//go:build !sdeoff

package papi_test

import (
	"context"
	"math"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func snapshot(ctx context.Context, t *testing.T, patterns ...string) []papi.Metric {
	t.Helper()
	metrics, err := papi.Snapshot(ctx, patterns...)
	wantError(t, err, nil)
	return metrics
}

func pointValues(metrics ...papi.Metric) (values []papi.Value) {
	for _, m := range metrics {
		for _, point := range m.Points {
			values = append(values, point.Value)
		}
	}
	return values
}

func TestEventsDescribe(t *testing.T) {
	lib, p := newLibrary(t, sde.Label("cache", "users"))
	var limit atomic.Int64
	lib.CounterVec("slow gets", []string{"code"}, sde.Help("Gets."))
	lib.Recorder("wait", sde.Unit("s"))
	sde.Var(lib, "limit", &limit, sde.Instant, sde.Writable)
	want := []papi.Event{
		{Name: p + `"slow gets"`, Kind: papi.Cumulative, Help: "Gets.", Labels: []string{"cache", "code"}},
		{Name: p + "limit", Kind: papi.Instant, Labels: []string{"cache"}, Writable: true},
		{Name: p + "wait", Kind: papi.Distribution, Unit: "s", Labels: []string{"cache"}},
	}
	if got := papi.Events(p + "*"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if got := papi.Events(p+"slow*", " "+p+"w*t"); !reflect.DeepEqual(got, []papi.Event{want[0], want[2]}) {
		t.Errorf("got %+v", got)
	}
	for _, e := range papi.Events() {
		if name, err := papi.ParseName(e.Name); err != nil || name.String() != e.Name {
			t.Errorf("the listed %q parses as %q, %v", e.Name, name, err)
		}
	}
}

func TestSnapshotHasEverySeries(t *testing.T) {
	name, p := uniqueName()
	began := time.Now()
	for shard, amount := range map[string]int64{"a": 1, "b": 10, "": 100} {
		lib := openLibrary(t, name, sde.Label("shard", shard))
		lib.Counter("hits").Add(amount)
		lib.Counter("misses").Add(2 * amount)
		lib.Group("lookups", sde.Sum, "hits", "misses")
		if shard == "b" {
			lib.Close()
		}
	}
	metrics := snapshot(t.Context(), t, p+"*")
	wantInts(t, pointValues(metrics...), 100, 1, 10, 300, 3, 30, 200, 2, 20)
	closed := metrics[0].Points[2]
	if !reflect.DeepEqual(closed.Labels, []papi.Label{{Name: "shard", Value: "b"}}) || closed.Start.Before(began.Round(0)) || closed.Start.After(time.Now()) {
		t.Errorf("got %+v", closed)
	}
	wantInts(t, pointValues(snapshot(t.Context(), t, p+"hits{shard=a}", p+"later?")...), 1)
	if goroutines := pointValues(snapshot(t.Context(), t, "go:::/sched/goroutines:*")...); len(goroutines) != 1 || !(goroutines[0].Float() >= 2) {
		t.Errorf("got %v goroutines", goroutines)
	}

	_, err := papi.Snapshot(t.Context(), p+"hitz")
	wantError(t, err, papi.ErrUnknownEvent, "did you mean")
	_, err = papi.Snapshot(t.Context(), "perf::page-faults")
	wantError(t, err, papi.ErrUnsupported, "EventSet")
}

func TestSnapshotBucketsAreOpenTelemetrys(t *testing.T) {
	lib, p := newLibrary(t)
	recorder := lib.Recorder("r")
	for _, x := range []float64{1, 1.01, 2, 2, 3, 0, -4, -0.25, math.NaN(), 1e-100, 1e100} {
		recorder.Record(x)
	}
	want := &papi.Histogram{
		Count: 10, Sum: 1e100, Min: -4, Max: 1e100, NotFinite: 1, Scale: 6, ZeroThreshold: 0x1p-128, ZeroCount: 2,
		Positive: []papi.Bucket{{-1, 1}, {0, 1}, {63, 2}, {101, 1}, {128 * 64, 1}},
		Negative: []papi.Bucket{{-129, 1}, {127, 1}},
	}
	got := snapshot(t.Context(), t, p+"r")[0].Points[0].Histogram
	want.Fractional = max(got.Fractional, 1) // it counts batches
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestSnapshotOutlivesHangingCallbacks(t *testing.T) {
	t.Parallel()
	lib, p := newLibrary(t)
	release := make(chan struct{})
	var calls atomic.Int64
	sde.Func(lib, "a-hangs", func() int { calls.Add(1); <-release; return 1 }, sde.Instant)
	sde.Func(lib, "b-panics", func() int { panic("no") }, sde.Instant)
	sde.Func(lib, "c-works", func() int { return 3 }, sde.Instant)
	for range 3 {
		wantFloats(t, pointValues(snapshot(t.Context(), t, p+"*")...), invalid, invalid, 3)
	}
	if calls.Load() != 1 {
		t.Errorf("%d calls piled up", calls.Load())
	}
	close(release)
	for deadline := time.Now().Add(10 * time.Second); pointValues(snapshot(t.Context(), t, p+"a-hangs")...)[0].Err() != nil; {
		if time.Now().After(deadline) {
			t.Fatal("the event never recovered")
		}
	}
}
