//go:build !sdeoff

package tracer_test

import (
	"io"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

// stoppingWriter calls Stop from its first Write.
type stoppingWriter struct {
	tracer chan *tracer.Tracer
	err    error
}

func (w *stoppingWriter) Write(p []byte) (int, error) {
	if tr, first := <-w.tracer; first {
		w.err = tr.Stop()
	}
	return len(p), nil
}

func TestWriterThatCallsStopGetsAnError(t *testing.T) {
	w := &stoppingWriter{tracer: make(chan *tracer.Tracer)}
	tr := start(t, w)
	w.tracer <- tr
	close(w.tracer)
	if err := tr.Stop(); err != nil || w.err == nil {
		t.Errorf("Stop returned %v, and %v to the writer", err, w.err)
	}
}

func TestCallbackThatCallsStopGetsAnError(t *testing.T) {
	var running atomic.Pointer[tracer.Tracer]
	refused := make(chan error, 1)
	sde.Func(library(t), "load", func() int {
		if tr := running.Swap(nil); tr != nil {
			refused <- tr.Stop()
		}
		return 1
	}, sde.Instant)
	tr, err := tracer.Start(io.Discard, tracer.Counters(time.Millisecond, "sde:::lib::load"))
	must(t, err)
	running.Store(tr)
	select {
	case err := <-refused:
		if err == nil || !strings.Contains(err.Error(), "callback") {
			t.Errorf("the callback got %v", err)
		}
	case <-time.After(10 * time.Second):
		t.Fatal("Stop has not returned to the callback")
	}
	must(t, tr.Stop())
}

func TestHugeRingIsRefused(t *testing.T) {
	if _, err := tracer.Start(nil, tracer.Ring(math.MaxInt)); err == nil {
		t.Error("it was accepted")
	}
}
