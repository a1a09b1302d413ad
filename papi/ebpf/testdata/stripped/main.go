// Stripped fails unless it can count a goroutine's page faults apart from another's.
package main

import (
	"log"
	"sync"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/papi"
	_ "github.com/sdekit/sdekit/papi/ebpf"
)

func main() {
	values, err := papi.Measure(papi.Goroutine, func() {
		for range 3 {
			perftest.Fault(1000)
			var other sync.WaitGroup
			other.Go(func() { perftest.Fault(1000) })
			other.Wait()
		}
	}, "perf::page-faults")
	if err != nil || values[0].Float() < 3000 || values[0].Float() > 3090 {
		log.Fatal(values, err)
	}
}
