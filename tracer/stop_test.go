//go:build !sdeoff

package tracer_test

import (
	"math"
	"testing"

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

func TestHugeRingIsRefused(t *testing.T) {
	if _, err := tracer.Start(nil, tracer.Ring(math.MaxInt)); err == nil {
		t.Error("it was accepted")
	}
}
