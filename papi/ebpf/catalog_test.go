package ebpf

import (
	"errors"
	"runtime"
	"strings"
	"testing"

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
