package command

import (
	"cmp"
	"context"
	"errors"

	"github.com/sdekit/sdekit/papi"
)

// Watch counts the events of a running process, without its children, until it
// exits or ctx ends. Of the options, it uses Events and the intervals. It fails
// at once if every event is optional and none can be counted.
func Watch(ctx context.Context, pid int, options Options) (result Result, err error) {
	counter, err := newCounter(papi.PID(pid), options)
	if err != nil {
		return result, err
	}
	defer func() { err = cmp.Or(err, counter.set.Close()) }()
	if err := counter.start(); err != nil {
		return result, err
	}
	if err := countsNothing(counter.set); err != nil {
		return result, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := afterExit(ctx, pid, cancel); err != nil {
		return result, err
	}
	for ctx.Err() == nil && counter.err == nil {
		select {
		case <-ctx.Done():
		case <-counter.ticks:
			counter.lap()
		}
	}
	run, err := counter.stop()
	return Result{Runs: []Run{run}}, err
}

// countsNothing returns the first event's error if no event will ever have a value.
func countsNothing(set *papi.EventSet) error {
	values, err := set.Read(nil)
	for _, v := range values {
		if v.Err() == nil || errors.Is(v.Err(), papi.ErrNoValue) {
			return nil
		}
		err = cmp.Or(err, v.Err())
	}
	return err
}
