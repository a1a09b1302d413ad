//go:build !sdeoff

package sdeotel_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/sdekit/sdekit/exporter/sdeotel"
	"github.com/sdekit/sdekit/sde"
)

var libraries atomic.Int32

func newLibrary(t *testing.T) (*sde.Library, string) {
	name := fmt.Sprint("lib", libraries.Add(1))
	lib := sde.NewLibrary(name)
	t.Cleanup(func() { lib.Close() })
	return lib, name
}

var deltas = sdeotel.Temporality(func(metric.InstrumentKind) metricdata.Temporality { return metricdata.DeltaTemporality })

type export map[string]metricdata.Aggregation

// exporting returns a library, and a function that produces its metrics by their short names.
func exporting(t *testing.T, options ...sdeotel.Option) (*sde.Library, func(context.Context) export) {
	lib, name := newLibrary(t)
	producer := sdeotel.NewProducer(append(options, sdeotel.Events("sde:::"+name+"::*"))...)
	return lib, func(ctx context.Context) export {
		scopes, err := producer.Produce(ctx)
		if err != nil {
			t.Fatal(err)
		}
		found := export{}
		for _, scope := range scopes {
			for _, m := range scope.Metrics {
				found[strings.TrimPrefix(m.Name, scope.Scope.Name+".")] = m.Data
			}
		}
		return found
	}
}

func (e export) sum(name string) metricdata.DataPoint[float64] {
	return e[name].(metricdata.Sum[float64]).DataPoints[0]
}

func (e export) histogram(name string) metricdata.ExponentialHistogramDataPoint[float64] {
	return e[name].(metricdata.ExponentialHistogram[float64]).DataPoints[0]
}

func TestDeltas(t *testing.T) {
	lib, produce := exporting(t, deltas)
	c, r := lib.Counter("c"), lib.Recorder("r")
	lib.Gauge("g").Set(4)
	c.Add(5)
	r.Record(1)
	r.Record(8)
	first := produce(t.Context())
	c.Add(2)
	r.Record(8)
	r.Record(-2)
	second := produce(t.Context())

	if a, b := first.sum("c"), second.sum("c"); a.Value != 5 || b.Value != 2 || !b.StartTime.Equal(a.Time) {
		t.Errorf("got %+v, then %+v", a, b)
	}
	if sum := second["c"].(metricdata.Sum[float64]); sum.Temporality != metricdata.DeltaTemporality || !sum.IsMonotonic {
		t.Errorf("got %+v", sum)
	}
	if level := second["g"].(metricdata.Gauge[float64]).DataPoints[0].Value; level != 4 {
		t.Errorf("the gauge is %v", level)
	}
	h := second.histogram("r")
	_, hasMin := h.Min.Value()
	if got, want := fmt.Sprint(h.Count, h.Sum, h.PositiveBucket, h.NegativeBucket, hasMin), "2 6 {191 [1]} {63 [1]} false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestADeltaCoversAFailedReading(t *testing.T) {
	lib, produce := exporting(t, deltas)
	var n atomic.Int64
	sde.Func(lib, "f", func() int64 {
		if n.Add(10) == 20 {
			panic("once")
		}
		return n.Load()
	}, sde.Cumulative)
	produce(t.Context())
	if failed := produce(t.Context()); failed["f"] != nil || failed["unavailable"] == nil {
		t.Errorf("got %v", failed)
	}
	if got := produce(t.Context()).sum("f").Value; got != 20 {
		t.Errorf("the delta is %v, want 20", got)
	}
}

func TestAHangingCallbackLeavesTimeToSend(t *testing.T) {
	lib, produce := exporting(t)
	release := make(chan struct{})
	defer close(release)
	sde.Func(lib, "slow", func() int { <-release; return 1 }, sde.Instant)
	lib.Counter("fine").Inc()
	ctx, cancel := context.WithTimeout(t.Context(), 900*time.Millisecond)
	defer cancel()
	if got := produce(ctx); ctx.Err() != nil || got["slow"] != nil || got.sum("fine").Value != 1 {
		t.Errorf("got %v; the context: %v", got, ctx.Err())
	}
}

func TestLargeCountsStayExact(t *testing.T) {
	lib, produce := exporting(t)
	lib.Counter("c").Add(1<<60 + 1)
	if got := produce(t.Context())["c"].(metricdata.Sum[int64]).DataPoints[0].Value; got != 1<<60+1 {
		t.Errorf("got %d", got)
	}
}

func TestAWideHistogramIsScaledDown(t *testing.T) {
	lib, produce := exporting(t)
	r := lib.Recorder("r")
	for _, x := range []float64{0x1p-30, 0x1p30, math.NaN()} {
		r.Record(x)
	}
	got := produce(t.Context())
	h := got.histogram("r")
	counts := h.PositiveBucket.Counts
	if h.Scale != 4 || h.PositiveBucket.Offset != -30*16-1 || len(counts) != 60*16+1 || counts[0] != 1 || counts[60*16] != 1 {
		t.Errorf("got %+v", h)
	}
	if h.Sum != 0x1p30 || got.sum("r.not_finite").Value != 1 {
		t.Errorf("the NaN is not set aside: %v", got)
	}
}

func TestCardinalityIsBoundedWithoutTheSDK(t *testing.T) {
	lib, produce := exporting(t)
	vec := lib.CounterVec("c", []string{"id"}, sde.Limit(3))
	for i := range 100 {
		vec.With(fmt.Sprint(i)).Inc()
	}
	if points := produce(t.Context())["c"].(metricdata.Sum[float64]).DataPoints; len(points) != 4 || points[3].Value != 97 {
		t.Errorf("got %+v", points)
	}
}

// spanAttributes runs work in a span that counts the events.
func spanAttributes(work func(), events ...string) (attributes []string) {
	spans := tracetest.NewSpanRecorder()
	_, span := trace.NewTracerProvider(trace.WithSpanProcessor(spans)).Tracer("test").Start(context.Background(), "span")
	count := sdeotel.Count(span, events...)
	work()
	count.End()
	count.End()
	span.End()
	for _, a := range spans.Ended()[0].Attributes() {
		attributes = append(attributes, fmt.Sprint(a.Key, "=", a.Value.AsInterface()))
	}
	return attributes
}

func TestEachSpanHasItsOwnCounts(t *testing.T) {
	lib, name := newLibrary(t)
	misses, event := lib.Counter("misses"), "sde:::"+name+"::misses"
	var requests, counted sync.WaitGroup
	counted.Add(8)
	for n := range int64(8) {
		requests.Go(func() {
			got := spanAttributes(func() { misses.Add(n); counted.Done(); counted.Wait() }, event, "half="+event+" / 2")
			if want := []string{fmt.Sprint(name, ".misses=", n), fmt.Sprint("half=", float64(n)/2)}; !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	requests.Wait()
}

func TestASpanSaysWhatIsNotExact(t *testing.T) {
	lib, name := newLibrary(t)
	wait := lib.Recorder("wait")
	lib.Gauge("depth")
	work := func() { wait.Record(1.5); wait.Record(2.5); wait.Record(3.5) }
	for event, want := range map[string]string{
		"wait:MED": name + ".wait.med.marks=approximate", "later?": name + ".later.error=", "misspelt": name + ".misspelt.error=", "depth": "sdekit.error=",
	} {
		if got := spanAttributes(work, "sde:::"+name+"::"+event); len(got) == 0 || !strings.HasPrefix(got[len(got)-1], want) {
			t.Errorf("%s: got %q, want %s", event, got, want)
		}
	}
}

func TestTheRuntimesHistogramsAreCounts(t *testing.T) {
	_, produce := exporting(t, deltas, sdeotel.Events("go:::*"))
	runtime.GC()
	if n := produce(t.Context()).sum("sched.pauses.total.gc.seconds.count").Value; n < 1 {
		t.Errorf("got %v", n)
	}
}
