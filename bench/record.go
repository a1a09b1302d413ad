package main

import (
	"context"
	"math"
	"slices"

	victoria "github.com/VictoriaMetrics/metrics"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func recorder(t *trial, d data) { timeRecorder(t, t.library().Recorder("v"), d) }

func recorderAfterListeners(t *trial, d data) {
	lib := t.library()
	r := lib.Recorder("v")
	listenAndLeave(t, lib, t.event("v:CNT"), func() { r.Record(d()[0]) })
	timeRecorder(t, r, d)
}

func timeRecorder(t *trial, r *sde.Recorder, d data) {
	values := d.table()
	count := t.start(papi.Process, t.event("v:CNT"))
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			r.Record(values[uint(i)%tableLen])
		}
	})
	t.expect(t.read(count), n)
}

func victoriaHistogram(t *trial, d data) {
	values := d.table()
	h := victoria.NewSet().NewHistogram("v")
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			h.Update(values[uint(i)%tableLen])
		}
	})
	var count float64
	h.VisitNonZeroBuckets(func(_ string, n uint64) { count += float64(n) })
	if slices.Min(values[:]) < 0 {
		// It drops the negative values, which are half by the toss of a coin.
		t.expectNear(count, float64(n)/2, 0.02+5/math.Sqrt(float64(n)))
	} else {
		t.expect(count, n)
	}
}

// newPrometheusHistogram has native buckets only, at the resolution that
// client_golang recommends, which is an eighth of a Recorder's.
func newPrometheusHistogram(name string) prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, NativeHistogramBucketFactor: 1.1})
}

func prometheusHistogram(t *trial, d data) {
	values := d.table()
	h := newPrometheusHistogram("v")
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			h.Observe(values[uint(i)%tableLen])
		}
	})
	t.expect(prometheusCount(t, h), n)
}

func otelHistogram(t *trial, d data) {
	values := d.table()
	meter, count := otelMeter(t)
	h, err := meter.Float64Histogram("v")
	t.must(err)
	ctx := context.Background()
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			h.Record(ctx, values[uint(i)%tableLen])
		}
	})
	t.expect(count(), n)
}
