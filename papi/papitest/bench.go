package papitest

import (
	"strings"
	"sync"
	"testing"

	"github.com/sdekit/sdekit/papi"
)

// PerOp counts the events from now until the benchmark function returns, or
// until done is called, and adds them to its results. Call it just before the
// loop, over b.Loop or b.N: it takes no notice of the benchmark's timer.
//
// Cumulative events are reported per operation, in the unit EVENT/op. Others,
// such as ratios and quantiles, are reported as they are. A derived event gives
// a shorter name: "misses=sde:::cache::misses". An invalid value is logged and
// left out, so "PAPI_TOT_INS?" serves on machines with no such counter.
//
// In Goroutine and Thread scope a push event takes its slow path while it is
// counted, which shows in ns/op.
func PerOp(b *testing.B, scope papi.Scope, events ...string) (done func()) {
	b.Helper()
	set := start(b, scope, events...)
	done = sync.OnceFunc(func() {
		defer set.Close()
		for _, v := range stop(b, set) {
			report(b, v)
		}
	})
	b.Cleanup(done)
	return done
}

func report(b *testing.B, v papi.Value) {
	if v.Err() != nil || v.Marks()&^papi.Approximate != 0 {
		b.Logf("%s: %v", v.Event(), v)
	}
	unit := strings.Join(strings.Fields(v.Event()), "_") // a unit has no spaces
	switch {
	case v.Err() != nil:
	case v.Kind() != papi.Cumulative:
		b.ReportMetric(v.Float(), unit)
	case b.N > 0: // it is 0 if the benchmark left b.Loop early
		b.ReportMetric(v.Float()/float64(b.N), unit+"/op")
	}
}
