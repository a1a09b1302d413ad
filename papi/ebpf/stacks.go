package ebpf

import (
	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/papi"
)

func init() { stacks.Register(componentName, component{}) }

// OpenStacks lets the sampler attribute off-CPU time to call paths.
func (component) OpenStacks(event string, sink stacks.Sink) (stream stacks.Stream, err error) {
	name := papi.Name{Component: componentName, Event: event}
	if t, unknown := parseTerm(name); t.name.Event == "" {
		err = unknown
	} else if t.quantity != offCPU {
		err = unsupported("it is counted without call stacks", "sample ebpf:::off-cpu, or count this in an event set")
	} else {
		stream, err = openWaits(sink)
	}
	if err != nil {
		return nil, about(name, err)
	}
	return stream, nil
}
