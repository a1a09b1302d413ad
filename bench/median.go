package main

import (
	"cmp"
	"sync"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// The true medians, before and after the first value is recorded once more.
var (
	firstMedian  = sync.OnceValue(func() float64 { return median(millionLatencies()) })
	secondMedian = sync.OnceValue(func() float64 { return median(append(millionLatencies()[:1:1], millionLatencies()...)) })
)

// recordMillion returns a set that reads the median of event v, which record feeds.
func recordMillion(t *trial, record func(float64)) *papi.EventSet {
	set := t.start(papi.Process, t.event("v:MED"))
	for _, v := range millionLatencies() {
		record(v)
	}
	return set
}

func recorderMedian(t *trial) {
	set := recordMillion(t, t.library().Recorder("v").Record)
	var got float64
	t.once(func() { got = t.read(set) })
	t.expectNear(got, firstMedian(), 0.01)
}

func seriesMedian(t *trial) {
	set := recordMillion(t, sde.NewSeries(t.library(), "v", cmp.Compare[float64]).Record)
	var got float64
	t.once(func() { got = t.read(set) })
	t.expectNear(got, firstMedian(), 0)
}

func seriesMedianAgain(t *trial) {
	series := sde.NewSeries(t.library(), "v", cmp.Compare[float64])
	set := recordMillion(t, series.Record)
	got := t.read(set)
	t.once(func() {
		series.Record(millionLatencies()[0])
		got = t.read(set)
	})
	t.expectNear(got, secondMedian(), 0)
}
