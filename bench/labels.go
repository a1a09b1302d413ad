package main

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/sdekit/sdekit/papi"
)

var (
	labelNames = []string{"method", "code"}
	methods    = [4]string{"GET", "PUT", "POST", "DELETE"}
	codes      = [4]string{"200", "304", "404", "500"}
)

func labelsOf(i int) (method, code string) { return methods[i&3], codes[i>>2&3] }

func counterVec(t *trial) {
	vec := t.library().CounterVec("n", labelNames)
	total := t.start(papi.Process, t.event("n"))
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			vec.With(labelsOf(i)).Inc()
		}
	})
	t.expect(t.read(total), n)
}

func prometheusVec(t *trial) {
	vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "n"}, labelNames)
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			vec.WithLabelValues(labelsOf(i)).Inc()
		}
	})
	t.expect(prometheusCount(t, vec), n)
}

func otelAttributes(t *trial) {
	meter, count := otelMeter(t)
	c, err := meter.Int64Counter("n")
	t.must(err)
	ctx := context.Background()
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			method, code := labelsOf(i)
			c.Add(ctx, 1, metric.WithAttributeSet(attribute.NewSet(attribute.String("code", code), attribute.String("method", method))))
		}
	})
	t.expect(count(), n)
}
