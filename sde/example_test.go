//go:build !sdeoff

package sde_test

import (
	"fmt"

	"github.com/sdekit/sdekit/sde"
)

func Example() {
	lib := sde.NewLibrary("cache", sde.Label("cache", "users"))
	defer lib.Close()
	hits := lib.Counter("hits", sde.Help("Lookups served from memory."))
	wait := lib.Recorder("wait", sde.Unit("s"))

	// A variable that the library keeps anyway costs nothing more as an event.
	var evictions int
	sde.Var(lib, "evictions", &evictions, sde.Cumulative)

	hits.Inc()
	wait.Record(0.002)
	evictions++

	fmt.Println(hits.Value(), lib.Err())
	// Output: 1 <nil>
}

func ExampleLibrary_CounterVec() {
	lib := sde.NewLibrary("server")
	defer lib.Close()
	requests := lib.CounterVec("requests", []string{"method", "code"})

	requests.With("GET", "200").Inc()
	requests.With("GET", "200").Inc()
	requests.With("PUT", "403").Inc()

	fmt.Println(requests.With("GET", "200").Value())
	// Output: 2
}

func ExampleLibrary_Err() {
	lib := sde.NewLibrary("pool")
	defer lib.Close()
	lib.Counter("size")
	lib.Gauge("size")

	fmt.Println(lib.Err())
	// Output: sde: library "pool", event "size": already declared as a counter
}
