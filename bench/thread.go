package main

import (
	"errors"
	"fmt"

	"github.com/sdekit/sdekit/papi"
)

func readThread(t *trial) {
	events := []string{"perf::task-clock", "perf::page-faults"}
	_, err := papi.Measure(papi.Thread, func() {}, events...)
	if errors.Is(err, papi.ErrUnsupported) || errors.Is(err, papi.ErrNotPermitted) {
		t.must(fmt.Errorf("%w: %w", errUnavailable, err))
	}
	set := t.start(papi.Thread, events...)
	values := make([]papi.Value, 0, len(events))
	t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			var err error
			values, err = set.Read(values[:0])
			t.must(err)
		}
	})
	expectCPUTime(t, values[0].Float())
}

func expectCPUTime(t *trial, counted float64) {
	if !(counted > 0) {
		t.must(fmt.Errorf("the thread's CPU time is %v", counted))
	}
}
