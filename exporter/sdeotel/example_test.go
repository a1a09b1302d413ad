//go:build !sdeoff

package sdeotel_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/sdekit/sdekit/exporter/sdeotel"
	"github.com/sdekit/sdekit/sde"
)

func ExampleNewProducer() {
	// An application gives the same option to metric.NewPeriodicReader.
	reader := metric.NewManualReader(metric.WithProducer(sdeotel.NewProducer(sdeotel.Events("sde:::queue::*"))))
	metric.NewMeterProvider(metric.WithReader(reader))

	lib := sde.NewLibrary("queue")
	defer lib.Close()
	lib.Gauge("depth").Set(3)

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(context.Background(), &collected); err != nil {
		log.Print(err)
	}
	depth := collected.ScopeMetrics[0].Metrics[0]
	fmt.Println(depth.Name, depth.Data.(metricdata.Gauge[float64]).DataPoints[0].Value)
	// Output: queue.depth 3
}

func ExampleCount() {
	lib := sde.NewLibrary("cache")
	defer lib.Close()
	misses := lib.Counter("misses")

	spans := tracetest.NewSpanRecorder()
	tracer := trace.NewTracerProvider(trace.WithSpanProcessor(spans)).Tracer("server")
	serve := func(ctx context.Context) {
		_, span := tracer.Start(ctx, "request")
		defer span.End()
		defer sdeotel.Count(span, "sde:::cache::misses").End()
		misses.Add(2)
	}
	serve(context.Background())

	for _, a := range spans.Ended()[0].Attributes() {
		fmt.Println(a.Key, a.Value.AsInt64())
	}
	// Output: cache.misses 2
}
