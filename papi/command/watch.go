package command

import (
	"cmp"
	"context"
	"errors"
)

// Watch counts the events of the process options.PID until it exits or ctx ends.
func Watch(ctx context.Context, options Options) (result Result, err error) {
	if options.PID <= 0 {
		return result, errors.New("command: Watch needs a PID")
	}
	counter, err := newCounter(options)
	if err != nil {
		return result, err
	}
	defer func() { err = cmp.Or(err, counter.set.Close()) }()
	if err := counter.start(); err != nil {
		return result, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := afterExit(ctx, options.PID, cancel); err != nil {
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
