//go:build !sdeoff

package papitest_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/papitest"
	"github.com/sdekit/sdekit/sde"
)

// TestMain keeps the benchmarks that tests and examples run short.
func TestMain(m *testing.M) {
	if err := flag.Set("test.benchtime", "100x"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A spy keeps the failures that it is told of.
type spy struct {
	testing.TB
	said string
}

func (s *spy) Helper()                           {}
func (s *spy) Errorf(format string, args ...any) { s.said += fmt.Sprintf(format, args...) }
func (s *spy) Fatal(args ...any)                 { s.Fatalf("%s", fmt.Sprint(args...)) }
func (s *spy) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func failureOf(test func(testing.TB)) string {
	var s spy
	var wg sync.WaitGroup
	wg.Go(func() { test(&s) })
	wg.Wait()
	return s.said
}

func TestMoves(t *testing.T) {
	lib := sde.NewLibrary("moves")
	defer lib.Close()
	hits, busy, depth := lib.Counter("hits"), lib.FloatCounter("busy"), lib.Gauge("depth")
	short := sde.NewSeries[int](lib, "short", nil, sde.Limit(1))
	sde.Func(lib, "broken", func() int { panic("no") }, sde.Instant)
	depth.Set(10)
	elsewhere := func() { failureOf(func(testing.TB) { hits.Inc() }) }
	for _, c := range []struct {
		scope   papi.Scope
		event   string
		by      float64
		work    func()
		failure string
	}{
		{papi.Process, "hits", 1, hits.Inc, ""},
		{papi.Process, "hits", 2, hits.Inc, "hits moved by 1, want 2"},
		{papi.Process, "hits", 1.5, hits.Inc, "moved by 1, want 1.5"},
		{papi.Process, "hits", 1e12, func() { hits.Add(1e12 + 1) }, "moved by 1000000000001"},
		{papi.Process, "hits", 1, elsewhere, ""},
		{papi.Goroutine, "hits", 0, elsewhere, ""},
		{papi.Process, "busy", 0.3, func() { busy.Add(0.1); busy.Add(0.2) }, ""},
		{papi.Process, "busy", 0.3, func() { busy.Add(0.30001) }, "want 0.3"},
		{papi.Process, "depth", -3, func() { depth.Set(7) }, ""},
		{papi.Process, "late?", 1, func() { lib.Counter("late").Inc() }, ""},
		{papi.Process, "never?", 0, func() {}, "not declared"},
		{papi.Process, "hist", 0, func() {}, "unknown event"},
		{papi.Process, "hits,sde:::moves::busy", 0, func() {}, "not one event"},
		{papi.Process, "broken", 0, func() {}, "panicked"},
		{papi.Process, "short:CNT", 1, func() { short.Record(1); short.Record(2) }, "incomplete"},
		{papi.Goroutine, "depth", 0, func() {}, "papi.Process"},
	} {
		said := failureOf(func(t testing.TB) { papitest.Moves(t, c.scope, "sde:::moves::"+c.event, c.by, c.work) })
		if (said == "") != (c.failure == "") || !strings.Contains(said, c.failure) {
			t.Errorf("%s by %v in %v scope: the failure is %q, want %q", c.event, c.by, c.scope, said, c.failure)
		}
	}
}

func TestDeclared(t *testing.T) {
	lib := sde.NewLibrary("declared")
	defer lib.Close()
	lib.Counter("twice")
	papitest.Declared(t, lib)
	lib.Gauge("twice")
	if said := failureOf(func(t testing.TB) { papitest.Declared(t, lib) }); !strings.Contains(said, "already declared as a counter") {
		t.Errorf("the failure is %q", said)
	}
}

func TestPerOp(t *testing.T) {
	lib := sde.NewLibrary("perop")
	defer lib.Close()
	steps, size := lib.Counter("small steps"), lib.Recorder("size")
	operation := func() { steps.Add(3); size.Record(8) }
	loops := map[string]func(*testing.B){
		"b.Loop": func(b *testing.B) {
			for b.Loop() {
				operation()
			}
		},
		"b.N": func(b *testing.B) {
			for n := b.N; n > 0; n-- {
				operation()
			}
		},
	}
	want := map[string]float64{`sde:::perop::"small_steps"/op`: 3, "bytes/op": 8, "median": 8, "mean": 8}
	for name, loop := range loops {
		for _, scope := range []papi.Scope{papi.Process, papi.Goroutine, papi.Thread} {
			for _, tearsDown := range []bool{false, true} {
				result := testing.Benchmark(func(b *testing.B) {
					operation()
					done := papitest.PerOp(b, scope, `sde:::perop::"small steps"`, "bytes=sde:::perop::size:SUM", "sde:::perop::absent?",
						"median=sde:::perop::size:MED", "mean=sde:::perop::size:SUM / sde:::perop::size:CNT")
					if loop(b); tearsDown {
						done()
						operation()
					}
				})
				if !maps.Equal(result.Extra, want) {
					t.Errorf("%s in %v scope: got %v, want %v", name, scope, result.Extra, want)
				}
			}
		}
	}
}

func TestPerOpFailsOnAnUnknownEvent(t *testing.T) {
	if result := testing.Benchmark(func(b *testing.B) { papitest.PerOp(b, papi.Process, "sde:::no::such") }); result.N != 0 {
		t.Errorf("the benchmark ran %d times", result.N)
	}
}
