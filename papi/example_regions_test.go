//go:build !sdeoff

package papi_test

import (
	"fmt"
	"sync"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// A request is counted with the goroutines that attach to it, and no others.
func ExampleMeasure_request() {
	lib := sde.NewLibrary("shards")
	defer lib.Close()
	misses := lib.Counter("misses")

	request := func() {
		var wg sync.WaitGroup
		parent := sde.Capture()
		for range 3 {
			wg.Go(func() {
				defer parent.Attach().End()
				misses.Inc()
			})
		}
		wg.Go(func() { misses.Add(1000) }) // not attached
		wg.Wait()
	}
	fmt.Println(papi.Measure(papi.Goroutine, request, "sde:::shards::misses"))
	// Output: [3] <nil>
}

func ExampleWatchRegions() {
	lib := sde.NewLibrary("solver")
	defer lib.Close()
	flops, solve, step := lib.Counter("flops"), lib.Region("solve"), lib.Region("step")

	watch, err := papi.WatchRegions([]string{"sde:::solver::flops"})
	if err != nil {
		panic(err)
	}
	solving := solve.Begin()
	flops.Add(5)
	for range 10 {
		stepping := step.Begin()
		flops.Add(100)
		stepping.End()
	}
	solving.End()

	// The report also prints as a table, with times, and marshals as JSON.
	for _, totals := range watch.Stop().Paths {
		fmt.Println(totals.Path, totals.Visits, totals.Events)
	}
	// Output:
	// [solver::solve] 1 [1005]
	// [solver::solve solver::step] 10 [1000]
}
