package main

import (
	"context"
	"os"
	"runtime/trace"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/sdekit/sdekit/analysis/sdetrace"
	model "github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

// readingBudget is the nanoseconds an event takes at 30 million a second.
const readingBudget = 1e9 / 30e6

func traceRows() []row {
	return append(withOneAndTwo(func(int) row {
		return row{
			name: "region-traced", about: "begin and end a region that is traced to a file, with none lost", ours: tracedRegion,
			peers: []peer{{"runtime/trace", runtimeTraceRegion, 5}, {"OpenTelemetry", otelSpan, 0}},
		}
	}), row{
		name: "trace-size-dense", about: "one event of regions that follow each other at once", memory: true, ours: denseTraceSize,
		peers: []peer{{"budget", budget(3), 1}},
	}, row{
		name: "trace-size-sparse", about: "one event, 20 us after the last, with a goroutine switch per region", memory: true, ours: sparseTraceSize,
		peers: []peer{{"budget", budget(5.5), 1}},
	}, row{
		name: "trace-read", about: "read one event of a trace of two busy goroutines", ours: readTrace,
		peers: []peer{{"budget", budget(readingBudget), 1}},
	})
}

func (t *trial) tempFile() *os.File {
	f, err := os.CreateTemp("", "bench")
	t.must(err)
	t.cleanups = append(t.cleanups, func() {
		f.Close()
		os.Remove(f.Name())
	})
	return f
}

// untilStopped adds to the cost of a loop the time that stop takes to write what is left.
func (t *trial) untilStopped(operations int, stop func()) {
	start := time.Now()
	stop()
	t.cost += float64(time.Since(start)) * float64(t.goroutines) / float64(operations)
}

// traceRegions traces work, which returns how many regions it ran, and checks that all are in the file.
func traceRegions(t *trial, work func(*sde.Region) int) (path string, events int) {
	file, region := t.tempFile(), t.library().Region("r")
	tr, err := tracer.Start(file)
	t.must(err)
	regions := work(region)
	t.untilStopped(regions, func() { t.must(tr.Stop()) })
	t.expect(float64(countEvents(t, file.Name())), 2*regions)
	return file.Name(), 2 * regions
}

// countEvents leaves out the tracer's own waits.
func countEvents(t *trial, path string) (count int) {
	r, err := sdetrace.Open(model.Window{}, path)
	t.must(err)
	defer r.Close()
	regions := r.Definitions().Regions
	for e, err := range model.Events(r) {
		t.must(err)
		if e.Flags&model.Inferred == 0 && regions[e.Ref].Role == model.Work {
			count++
		}
	}
	return count
}

func (t *trial) loopRegion(region *sde.Region) int {
	return t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			region.Begin().End()
		}
	})
}

func tracedRegion(t *trial) { traceRegions(t, t.loopRegion) }

func runtimeTraceRegion(t *trial) {
	ctx := context.Background()
	t.must(trace.Start(t.tempFile()))
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			trace.StartRegion(ctx, "r").End()
		}
	})
	t.untilStopped(n, trace.Stop)
}

// otelSpan records its spans, but exports them nowhere.
func otelSpan(t *trial) {
	ctx, spans := context.Background(), sdktrace.NewTracerProvider().Tracer("bench")
	t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			_, span := spans.Start(ctx, "r")
			span.End()
		}
	})
}

func traceSize(t *trial, work func(*sde.Region) int) {
	path, events := traceRegions(t, work)
	info, err := os.Stat(path)
	t.must(err)
	t.cost = float64(info.Size()) / float64(events)
}

func denseTraceSize(t *trial) {
	traceSize(t, func(region *sde.Region) int {
		const regions = 1_000_000
		for range regions {
			region.Begin().End()
		}
		return regions
	})
}

// sparseTraceSize has eight goroutines pass a turn around.
func sparseTraceSize(t *trial) {
	const goroutines, rounds = 8, 1000
	pause := func() {
		for start := time.Now(); time.Since(start) < 20*time.Microsecond; {
			continue
		}
	}
	traceSize(t, func(region *sde.Region) int {
		first := make(chan struct{})
		last := first
		for range goroutines {
			in, out := last, make(chan struct{})
			last = out
			go func() {
				for range rounds {
					<-in
					pause()
					span := region.Begin()
					pause()
					span.End()
					out <- struct{}{}
				}
			}()
		}
		for range rounds {
			first <- struct{}{}
			<-last
		}
		return goroutines * rounds
	})
}

func readTrace(t *trial) {
	t.goroutines = 2
	path, events := traceRegions(t, t.loopRegion)
	t.once(func() { countEvents(t, path) })
	t.cost /= float64(events)
}
