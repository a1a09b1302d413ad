//go:build !sdeoff

package tracer_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

func Example() {
	lib := sde.NewLibrary("kitchen")
	defer lib.Close()
	cook, order := lib.Region("cook"), lib.Flow("order")

	var file bytes.Buffer // an *os.File, as a rule
	t, err := tracer.Start(&file)
	if err != nil {
		log.Panic(err)
	}
	sde.NameGoroutine("waiter")
	order.Send(1, 0)
	done := make(chan struct{})
	go func() {
		defer close(done)
		sde.NameGoroutine("chef")
		order.Await().Recv(1)
		defer cook.Begin().End()
	}()
	<-done
	if err := t.Stop(); err != nil {
		log.Panic(err)
	}

	r, err := sdetrace.NewReader(trace.Window{}, sdetrace.Input{Data: bytes.NewReader(file.Bytes()), Size: int64(file.Len())})
	if err != nil {
		log.Panic(err)
	}
	defs := r.Definitions()
	for e, err := range trace.Events(r) {
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(defs.Locations[e.Location], e.Kind, defs.Regions[e.Ref])
	}
	// Output:
	// waiter send kitchen::order
	// chef enter kitchen::order
	// chef receive kitchen::order
	// chef leave kitchen::order
	// chef enter kitchen::cook
	// chef leave kitchen::cook
}

func ExampleRing() {
	t, err := tracer.Start(nil, tracer.Ring(16<<20))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = t.Stop() }()

	// When something goes wrong, save what led up to it.
	var file bytes.Buffer
	if _, err := t.WriteTo(&file); err != nil {
		log.Panic(err)
	}
	fmt.Println(sdetrace.Recognize(file.Bytes()))
	// Output: true
}
