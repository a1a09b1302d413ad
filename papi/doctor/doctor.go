// Package doctor finds out what this process can measure, by trying. It is what
// sdectl doctor calls. Import papi/ebpf as well to have its events tried.
package doctor

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/papi"
)

// A Status says how well a feature works.
type Status string

// The statuses. Unsupported features fail whoever asks; Failed is for any other error.
const (
	Works        Status = "ok"
	Limited      Status = "limited"
	NotPermitted Status = "not permitted"
	Unsupported  Status = "unsupported"
	Failed       Status = "failed"
)

// A Finding is the state of one feature. Unless it works, it has a cause.
type Finding struct {
	Feature       string
	Status        Status
	Cause, Remedy string
}

// Check tries each feature.
func Check() []Finding {
	return []Finding{
		libraryEvents(),
		shortcuts(),
		try("Go runtime events", papi.Process, "go:::/gc/cycles/total:gc-cycles"),
		try("CPU time", papi.Process, "perf::task-clock"),
		try("page faults", papi.Process, "perf::page-faults"),
		try("scheduler events", papi.Children, "perf::context-switches"),
		try("hardware counters", papi.Process, "perf::cycles"),
		try("tracepoints", papi.Process, "perf::sched:sched_switch"),
		try("eBPF events", papi.Process, "ebpf:::off-cpu"),
		try("kernel events per goroutine", papi.Goroutine, "perf::task-clock"),
	}
}

func try(feature string, scope papi.Scope, event string) Finding {
	value, err := count(scope, event)
	if err != nil || value.Marks()&papi.UserOnly == 0 {
		return Explain(feature, err)
	}
	// Only a refusal says why kernel mode is left out.
	_, err = count(scope, event+":k")
	f := Explain(feature, err)
	f.Status, f.Cause = Limited, "user mode only: "+f.Cause
	return f
}

func count(scope papi.Scope, event string) (papi.Value, error) {
	values, err := papi.Measure(scope, func() {}, event)
	if err != nil {
		return papi.Value{}, err
	}
	return values[0], values[0].Err()
}

// Explain turns the error of an event or a value, which may be nil, into a finding.
func Explain(feature string, err error) Finding {
	if err == nil {
		return Finding{Feature: feature, Status: Works}
	}
	f := Finding{Feature: feature, Status: Failed, Cause: err.Error()}
	switch {
	case errors.Is(err, papi.ErrNotPermitted):
		f.Status = NotPermitted
	case errors.Is(err, papi.ErrUnsupported):
		f.Status = Unsupported
	}
	if e, ok := errors.AsType[*papi.EventError](err); ok {
		f.Cause, f.Remedy = e.Reason, e.Remedy
		if f.Cause == "" {
			f.Cause = e.Err.Error()
		}
	}
	return f
}

func libraryEvents() Finding {
	const feature = "software-defined events"
	if !rt.Enabled {
		return Finding{feature, Unsupported, "this program was built with -tags sdeoff", "build it without"}
	}
	return Finding{Feature: feature, Status: Works}
}

func shortcuts() Finding {
	const feature = "runtime shortcuts"
	if rt.Fast() {
		return Finding{Feature: feature, Status: Works}
	}
	return Finding{
		feature, Limited,
		fmt.Sprintf("they are off in this build (%s, %s/%s), so updates cost more", runtime.Version(), runtime.GOOS, runtime.GOARCH),
		"build with Go 1.26 or 1.27 for Linux on amd64 or arm64, without -race and the tags purego and sdeoff",
	}
}
