// Callback updates a counter from under C frames, and writes the profile to its output.
package main

// void from_go(void);
// void from_thread(void);
import "C"

import (
	"log"
	"os"

	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/sde"
)

var calls = sde.NewLibrary("callback").Counter("calls")

//export callback
func callback() { calls.Inc() }

func main() {
	s, err := sampler.Start(sampler.Every("sde:::callback::calls", 1), sampler.Rate("perf::cpu-clock", 5000))
	if err != nil {
		log.Fatal(err)
	}
	C.from_go()
	C.from_thread()
	if _, err := s.WriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
