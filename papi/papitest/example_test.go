//go:build !sdeoff

package papitest_test

import (
	"fmt"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/papitest"
	"github.com/sdekit/sdekit/sde"
)

// printer stands in for a test's t.
type printer struct{ testing.TB }

func (printer) Helper()                           {}
func (printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

var t printer

func ExampleMoves() {
	lib := sde.NewLibrary("cache")
	defer lib.Close()
	misses := lib.Counter("misses")
	lookUp := func() { misses.Add(2) }

	papitest.Moves(t, papi.Goroutine, "sde:::cache::misses", 2, lookUp) // passes
	papitest.Moves(t, papi.Goroutine, "sde:::cache::misses", 1, lookUp)
	// Output: sde:::cache::misses moved by 2, want 1
}

func ExampleDeclared() {
	lib := sde.NewLibrary("cache")
	defer lib.Close()
	lib.Group("lookups", sde.Sum, "hist")

	papitest.Declared(t, lib)
	// Output:
	// bad declarations:
	// sde: library "cache", event "lookups": its member "hist" is not declared; declare members first
}

func ExamplePerOp() {
	lib := sde.NewLibrary("cache")
	defer lib.Close()
	misses := lib.Counter("misses")

	result := testing.Benchmark(func(b *testing.B) {
		papitest.PerOp(b, papi.Process, "misses=sde:::cache::misses")
		for b.Loop() {
			misses.Add(2)
		}
	})
	fmt.Println(result.Extra)
	// Output: map[misses/op:2]
}
