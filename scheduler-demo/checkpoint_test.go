//go:build !sdeoff

package main

import (
	"io"
	"testing"
	"time"
)

func TestSerialPhasesAddTimeAndLoseNoFork(t *testing.T) {
	for _, forks := range []int{1, 10, 12} {
		o := small()
		o.forks, o.serial = forks, 2*time.Millisecond
		s, err := o.start(io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		const joins = "sde:::forkjoin::joins"
		values, elapsed, err := measure([]string{joins}, func() error { return o.run(s) })
		s.Close()
		if n, _ := values[joins].Int(); err != nil || int(n) != o.chains*forks+checkpoints || elapsed < checkpoints*o.serial {
			t.Errorf("%d forks: %d joins in %v, with error %v", forks, n, elapsed, err)
		}
	}
}
