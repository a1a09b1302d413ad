package main

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/metric"
	otelsdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/exemplar"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// prometheusCount returns how many updates a counter, a vector or a histogram has had.
func prometheusCount(t *trial, c prometheus.Collector) (count float64) {
	registry := prometheus.NewRegistry()
	t.must(registry.Register(c))
	families, err := registry.Gather()
	t.must(err)
	for _, family := range families {
		for _, m := range family.GetMetric() {
			count += m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return count
}

// otelMeter returns a meter with exponential histograms and, to spare it their
// cost, no exemplars. Count returns how many updates its instruments have had.
func otelMeter(t *trial) (meter metric.Meter, count func() float64) {
	reader := otelsdk.NewManualReader()
	provider := otelsdk.NewMeterProvider(
		otelsdk.WithReader(reader),
		otelsdk.WithExemplarFilter(exemplar.AlwaysOffFilter),
		otelsdk.WithView(otelsdk.NewView(
			otelsdk.Instrument{Kind: otelsdk.InstrumentKindHistogram},
			otelsdk.Stream{Aggregation: otelsdk.AggregationBase2ExponentialHistogram{MaxSize: 160, MaxScale: 20}},
		)),
	)
	return provider.Meter("bench"), func() (count float64) {
		var collected metricdata.ResourceMetrics
		t.must(reader.Collect(context.Background(), &collected))
		for _, scope := range collected.ScopeMetrics {
			for _, m := range scope.Metrics {
				count += otelCount(m.Data)
			}
		}
		return count
	}
}

func otelCount(aggregation metricdata.Aggregation) (count float64) {
	switch a := aggregation.(type) {
	case metricdata.Sum[int64]:
		for _, point := range a.DataPoints {
			count += float64(point.Value)
		}
	case metricdata.ExponentialHistogram[float64]:
		for _, point := range a.DataPoints {
			count += float64(point.Count)
		}
	}
	return count
}
