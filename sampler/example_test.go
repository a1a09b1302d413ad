//go:build !sdeoff

package sampler_test

import (
	"fmt"
	"log"
	"os"
	"path"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/sde"
)

// A library counts its misses, and knows nothing of the sampler.
var misses = sde.NewLibrary("cache").Counter("misses")

func get(key int) {
	if key >= 100 {
		misses.Inc()
	}
}

func serveHomePage() {
	for key := range 110 {
		get(key)
	}
}

func rebuildIndex() {
	for key := range 1000 {
		get(key)
	}
}

// Which callers cause a cache's misses?
func Example() {
	s, err := sampler.Start(sampler.Every("sde:::cache::misses", 1))
	if err != nil {
		log.Fatal(err)
	}
	serveHomePage()
	rebuildIndex()
	if err := s.Stop(); err != nil {
		log.Fatal(err)
	}

	// WriteTo would give this to go tool pprof.
	onPath := map[string]int64{}
	for _, sample := range s.Profile().Sample {
		for _, location := range sample.Location {
			for _, line := range location.Line {
				onPath[path.Ext(line.Function.Name)[1:]] += sample.Value[0]
			}
		}
	}
	fmt.Println(onPath["get"], "misses:", onPath["rebuildIndex"], "from the index,", onPath["serveHomePage"], "from the home page")
	// Output: 910 misses: 900 from the index, 10 from the home page
}

func ExampleSampler_WriteTo() {
	s, err := sampler.Start(sampler.Rate("perf::cpu-clock", 1000), sampler.Every("sde:::cache::misses", 100))
	if err != nil {
		log.Fatal(err)
	}
	rebuildIndex()
	if err := s.Stop(); err != nil {
		log.Fatal(err)
	}
	if _, err := s.WriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func ExampleWriteRegions() {
	rebuild := sde.NewLibrary("index").Region("rebuild")
	watch, err := papi.WatchRegions([]string{"sde:::cache::misses"})
	if err != nil {
		log.Fatal(err)
	}
	span := rebuild.Begin()
	rebuildIndex()
	span.End()
	if _, err := sampler.WriteRegions(os.Stdout, watch.Stop()); err != nil {
		log.Fatal(err)
	}
}
