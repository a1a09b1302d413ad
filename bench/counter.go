package main

import (
	"context"
	"sync/atomic"

	victoria "github.com/VictoriaMetrics/metrics"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/puzpuzpuz/xsync/v4"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func counter(t *trial) { timeCounter(t, t.library().Counter("n")) }

func counterAfterListeners(t *trial) {
	lib := t.library()
	c := lib.Counter("n")
	listenAndLeave(t, lib, t.event("n"), c.Inc)

	overflow, err := papi.NewEventSet(papi.Process, t.event("n"))
	t.must(err)
	t.must(overflow.OnOverflow(t.event("n"), 1, func(papi.Overflow) {}))
	t.must(overflow.Start())
	c.Inc()
	t.must(overflow.Close())

	timeCounter(t, c)
}

func timeCounter(t *trial, c *sde.Counter) {
	before := c.Value()
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			c.Inc()
		}
	})
	t.expect(float64(c.Value()-before), n)
}

func atomicCounter(t *trial) {
	c := new(struct {
		atomic.Int64
		_ [120]byte // alone in its cache line
	})
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			c.Add(1)
		}
	})
	t.expect(float64(c.Load()), n)
}

func prometheusCounter(t *trial) {
	c := prometheus.NewCounter(prometheus.CounterOpts{Name: "n"})
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			c.Inc()
		}
	})
	t.expect(prometheusCount(t, c), n)
}

func victoriaCounter(t *trial) {
	c := victoria.NewSet().NewCounter("n")
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			c.Inc()
		}
	})
	t.expect(float64(c.Get()), n)
}

func xsyncCounter(t *trial) {
	c := xsync.NewCounter()
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			c.Inc()
		}
	})
	t.expect(float64(c.Value()), n)
}

func otelCounter(t *trial) {
	meter, count := otelMeter(t)
	c, err := meter.Int64Counter("n")
	t.must(err)
	ctx := context.Background()
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			c.Add(ctx, 1)
		}
	})
	t.expect(count(), n)
}
