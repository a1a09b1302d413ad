//go:build !sdeoff

package tracer_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scaled shrinks a count where finding the goroutine takes microseconds.
func scaled(n int) int {
	if rt.Fast() {
		return n
	}
	return n / 1000
}

func library(t *testing.T, options ...sde.Option) *sde.Library {
	lib := sde.NewLibrary("lib", options...)
	t.Cleanup(func() { lib.Close() })
	return lib
}

func start(t *testing.T, w io.Writer, options ...tracer.Option) *tracer.Tracer {
	t.Helper()
	tr, err := tracer.Start(w, options...)
	must(t, err)
	t.Cleanup(func() { _ = tr.Stop() })
	return tr
}

func record(t *testing.T, work func(), options ...tracer.Option) []byte {
	t.Helper()
	var file bytes.Buffer
	tr := start(t, &file, options...)
	work()
	must(t, tr.Stop())
	return file.Bytes()
}

func inParallel(n int, work func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { work(i) })
	}
	wg.Wait()
}

type visitor func(d *trace.Definitions, e *trace.Event, depth int)

// read visits a window's events, with the depth outside each, and checks all that a stream promises.
func read(t *testing.T, window trace.Window, visit visitor, files ...[]byte) *sdetrace.Reader {
	t.Helper()
	var inputs []sdetrace.Input
	for _, file := range files {
		inputs = append(inputs, sdetrace.Input{Name: "trace", Data: bytes.NewReader(file), Size: int64(len(file))})
	}
	r, err := sdetrace.NewReader(window, inputs...)
	must(t, err)
	must(t, trace.Verify(r, func(e *trace.Event, depth int) { visit(r.Definitions(), e, depth) }))
	return r
}

// story tells a trace's events, a line for each.
func story(t *testing.T, window trace.Window, files ...[]byte) string {
	t.Helper()
	var lines strings.Builder
	read(t, window, func(d *trace.Definitions, e *trace.Event, _ int) {
		if name := d.Locations[e.Location].Name; name != "" {
			fmt.Fprint(&lines, name, ": ")
		}
		if e.Kind == trace.Value {
			fmt.Fprint(&lines, d.Metrics[e.Ref].Name, " = ", e.Float())
		} else if fmt.Fprint(&lines, e.Kind, " ", d.Regions[e.Ref]); e.ID != 0 {
			fmt.Fprint(&lines, " ", e.ID, " ", e.Size)
		}
		if e.Flags&trace.Inferred != 0 {
			lines.WriteString("?")
		}
		lines.WriteString("\n")
	}, files...)
	return lines.String()
}

func expectStory(t *testing.T, got string, want ...string) {
	t.Helper()
	if want := strings.Join(want, "\n") + "\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

// A disk is a writer that tests can hold up and look into.
type disk struct {
	mu     sync.Mutex
	data   []byte
	before func() error // is called before each write
}

func (d *disk) Write(p []byte) (int, error) {
	if d.before != nil {
		if err := d.before(); err != nil {
			return 0, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.data = append(d.data, p...)
	return len(p), nil
}

func (d *disk) bytes() []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.data
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("gave up waiting until", what)
		}
	}
}
