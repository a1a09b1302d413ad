package main

import (
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// unwatchedRegion has no result to check. The test for a listener is an atomic
// load, which the compiler keeps.
func unwatchedRegion(t *trial) {
	region := t.library().Region("r")
	t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			region.Begin().End()
		}
	})
}

func watchedRegion(t *trial) {
	lib := t.library()
	region, c := lib.Region("r"), lib.Counter("n")
	watch, err := papi.WatchRegions([]string{t.event("n")})
	t.must(err)
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			span := region.Begin()
			c.Inc()
			span.End()
		}
	})
	paths := watch.Stop().Paths
	t.expect(float64(len(paths)), 1)
	t.expect(float64(paths[0].Visits), n)
	t.expect(paths[0].Events[0].Float(), n)
}

// listenAndLeave counts one update per goroutine and per region, which takes an
// event off its fast path for as long as it lasts.
func listenAndLeave(t *trial, lib *sde.Library, event string, update func()) {
	region := lib.Region("r")
	watch, err := papi.WatchRegions([]string{event})
	t.must(err)
	defer watch.Stop()
	values, err := papi.Measure(papi.Goroutine, func() {
		defer region.Begin().End()
		update()
	}, event)
	t.must(err)
	t.expect(values[0].Float(), 1)
}
