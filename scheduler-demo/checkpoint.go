package main

import (
	"time"

	"github.com/sdekit/sdekit/sde"
)

// checkpoints is how many serial phases -serial plants in a run.
const checkpoints = 5

var checkpointRegion = sde.NewLibrary("chains").Region("checkpoint")

// checkpoint is the serial phase. It keeps one worker busy for d, checking one
// chain after another, as a program would that saves its state.
func checkpoint(chains []*chain, d time.Duration) error {
	defer checkpointRegion.Begin().End()
	for i, start := 0, time.Now(); time.Since(start) < d; i++ {
		if err := chains[i%len(chains)].check(); err != nil {
			return err
		}
	}
	return nil
}
