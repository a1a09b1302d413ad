//go:build !sdeoff

package papi_test

import (
	"math"
	"sync/atomic"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestWriteNeedsExactlyOneVariable(t *testing.T) {
	_, p := newLibrary(t)
	var a, b atomic.Int64
	sde.Var(sibling(t, p, sde.Label("id", "a")), "limit", &a, sde.Instant, sde.Writable)
	lib := sibling(t, p, sde.Label("id", "b"))
	sde.Var(lib, "limit", &b, sde.Instant, sde.Writable)
	lib.Gauge("gauge")
	set := stoppedSet(t, papi.Process, append(under(p, "limit", "limit{id=b}", "limit{id=c}", "gauge"), "twice="+p+"gauge * 2")...)
	for event, words := range map[string]string{
		p + "limit": "2 sources", p + "limit{id=c}": "no source", p + "limit{id=a}": "not in the event set", p + "gauge": "Writable", "twice": "variable",
	} {
		wantFailure(t, set.Write(event, 1), words)
	}
	must(t, set.Write(p+`limit{ id = "b" }`, -9))
	lib.Close()
	wantFailure(t, set.Write(p+"limit{id=b}", 1), "no source")
	if a.Load() != 0 || b.Load() != -9 {
		t.Errorf("the variables hold %d and %d", a.Load(), b.Load())
	}
}

func TestWriteRefusesWhatDoesNotFit(t *testing.T) {
	lib, p := newLibrary(t)
	sde.Var(lib, "int32", new(atomic.Int32), sde.Instant, sde.Writable)
	sde.Var(lib, "uint32", new(atomic.Uint32), sde.Instant, sde.Writable)
	sde.Var(lib, "uint64", new(atomic.Uint64), sde.Instant, sde.Writable)
	for name, c := range map[string]struct{ fits, beyond int64 }{
		"int32": {math.MinInt32, math.MaxInt32 + 1}, "uint32": {math.MaxUint32, -1}, "uint64": {math.MaxInt64, -1},
	} {
		set := startSet(t, papi.Process, p+name)
		must(t, set.Write(p+name, c.fits))
		wantFailure(t, set.Write(p+name, c.beyond), "does not fit")
		wantInts(t, read(t, set), c.fits)
	}
}

func TestOnlyInstantAtomicsAreWritable(t *testing.T) {
	_, p := newLibrary(t)
	lib := sibling(t, p)
	sde.Var(lib, "plain", new(int64), sde.Instant, sde.Writable)
	sde.Var(lib, "total", new(atomic.Int64), sde.Cumulative, sde.Writable)
	wantRefusal(t, papi.Process, p+"plain", papi.ErrUnknownEvent, "sync/atomic")
	wantRefusal(t, papi.Process, p+"total", papi.ErrUnknownEvent, "Instant")
}
