package ebpf

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/papi"
)

func TestBadNames(t *testing.T) {
	for _, c := range []struct {
		event  string
		scope  papi.Scope
		class  error
		phrase string
	}{
		{"ebpf:::of-cpu", papi.Process, papi.ErrUnknownEvent, "ebpf:::off-cpu"},
		{"ebpf:::off-cpu:MED", papi.Process, papi.ErrBadName, "no statistics"},
		{"ebpf:::off-cpu{name=read}", papi.Process, papi.ErrBadName, "no labels"},
		{"ebpf:::run-queue-wait", papi.Process, papi.ErrBadName, ":P99"},
		{"ebpf:::syscalls{call=read}", papi.Process, papi.ErrBadName, "{name=read}"},
		{"ebpf:::off-cpu", papi.Goroutine, papi.ErrScope, "papi.Thread"},
	} {
		if _, err := papi.NewEventSet(c.scope, c.event); !errors.Is(err, c.class) || !strings.Contains(err.Error(), c.phrase) {
			t.Errorf("%s gave %v, want %q with %q", c.event, err, c.class, c.phrase)
		}
	}
}

func TestPerfsErrorsAreReworded(t *testing.T) {
	name := papi.Name{Component: "perf", Event: "PAPI_L3_TCM"}
	_, refusal := perf.Resolve(name.Event)
	_, want := papi.NewEventSet(papi.Process, name.String())
	if got := about(name, refusal); !errors.Is(got, papi.ErrUnsupported) || got.Remedy == "" || got.Error() != want.Error() {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOtherPlatformsAreUnsupported(t *testing.T) {
	if runtime.GOOS == "linux" && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64") {
		t.Skip("this platform is supported")
	}
	_, err := papi.NewEventSet(papi.Process, "ebpf:::off-cpu")
	for _, err := range []error{err, papi.Events("ebpf:::off-cpu")[0].Err} {
		if !errors.Is(err, papi.ErrUnsupported) || !strings.Contains(err.Error(), runtime.GOARCH) {
			t.Errorf("got %v", err)
		}
	}
}
