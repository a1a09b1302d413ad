//go:build !sdeoff

package papi_test

import (
	"fmt"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func ExampleMeasure() {
	lib := sde.NewLibrary("cache")
	defer lib.Close()
	misses := lib.Counter("misses")

	values, err := papi.Measure(papi.Process, func() { misses.Add(3) }, "sde:::cache::misses")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(values[0].Event(), values[0])
	// Output: sde:::cache::misses 3
}

func ExampleEventSet() {
	lib := sde.NewLibrary("queue")
	defer lib.Close()
	batch := lib.Recorder("batch")

	set, err := papi.NewEventSet(papi.Process, "sde:::queue::batch:CNT", "sde:::queue::batch:MED")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer set.Close()
	if err := set.Start(); err != nil {
		fmt.Println(err)
		return
	}
	values, _ := set.Read(nil)
	fmt.Println(values[0], values[1].Float())

	for _, size := range []float64{8, 16, 64} {
		batch.Record(size)
	}
	values, _ = set.Read(values[:0])
	fmt.Println(values[0], values[1])
	// Output:
	// 0 NaN
	// 3 16 (approximate)
}

func ExampleEvents() {
	lib := sde.NewLibrary("index")
	defer lib.Close()
	lib.Gauge("size", sde.Unit("By"), sde.Help("Memory in use."))

	for _, e := range papi.Events("sde:::index::*") {
		fmt.Printf("%s (%v, %s): %s\n", e.Name, e.Kind, e.Unit, e.Help)
	}
	// Output: sde:::index::size (instant, By): Memory in use.
}
