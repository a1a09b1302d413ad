//go:build !sdeoff

package incident_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/incident"
	"github.com/sdekit/sdekit/sde"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newLibrary(tb testing.TB) *sde.Library {
	lib := sde.NewLibrary("db")
	tb.Cleanup(func() { lib.Close() })
	return lib
}

// watch starts a set that has an incident at each count of its first event.
func watch(tb testing.TB, events ...string) (log *incident.Log, stop func() *incident.Report) {
	set, err := papi.NewEventSet(papi.Process, events...)
	must(tb, err)
	tb.Cleanup(func() { must(tb, set.Close()) })
	log, err = incident.Watch(set, events[0], 1)
	must(tb, err)
	must(tb, set.Start())
	return log, func() *incident.Report {
		_, err := set.Stop()
		must(tb, err)
		return log.Report()
	}
}

// hold keeps n goroutines in r until the test ends.
func hold(tb testing.TB, r *sde.Region, n int) {
	var inside, left sync.WaitGroup
	release := make(chan struct{})
	inside.Add(n)
	for range n {
		left.Go(func() {
			defer r.Begin().End()
			sde.NameGoroutine("held")
			inside.Done()
			<-release
		})
	}
	inside.Wait()
	tb.Cleanup(func() { close(release); left.Wait() })
}

// until repeats step until the log's latest incident has the census wanted.
func until(t *testing.T, log *incident.Log, step func(), want ...int) incident.Incident {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		step()
		if latest := log.Report().Latest; len(latest) > 0 {
			in := latest[len(latest)-1]
			if slices.EqualFunc(in.Census, want, func(c papi.Crowd, n int) bool { return c.Goroutines == n }) {
				return in
			}
		}
	}
	t.Fatalf("no incident has the census %v:\n%s", want, log.Report())
	return incident.Incident{}
}

func TestAnIncrementUnderTheLibrarysLock(t *testing.T) {
	lib := newLibrary(t)
	var mu sync.Mutex
	misses := lib.Counter("misses")
	sde.Func(lib, "size", func() int { mu.Lock(); defer mu.Unlock(); return 7 }, sde.Instant)
	_, stop := watch(t, "sde:::db::misses", "sde:::db::size")
	hold(t, lib.Region("idle", sde.Wait), 3)
	query := lib.Region("query").Begin()
	time.Sleep(2 * time.Millisecond)
	for name := range strings.FieldsSeq("a b c d e") {
		lib.Region(name).Begin().End()
	}
	mu.Lock()
	misses.Inc()
	mu.Unlock()
	query.End()

	r := stop()
	if want := "In 100%, 3 goroutines were waiting in db::idle and 1 was working in db::query."; !strings.Contains(r.String(), want) {
		t.Fatalf("want %q in:\n%s", want, r)
	}
	in := r.Latest[0]
	if !strings.HasSuffix(in.Stack[0].Function, t.Name()) || in.Values[1].Float() != 7 || len(in.Goroutines) != 4 {
		t.Fatal(in)
	}
	for _, g := range in.Goroutines {
		var recent []string
		for _, stay := range g.Recent {
			recent = append(recent, strings.TrimPrefix(stay.Regions[1], "db::"))
		}
		if g.Wait != (g.Name == "held") || g.Seconds < 0.0019 || !g.Wait && strings.Join(recent, "") != "edcb" {
			t.Errorf("%+v", g)
		}
	}
	if text, err := json.Marshal(r); err != nil || !strings.Contains(string(text), `{"regions":["db::idle"],"wait":true,"min":3,"max":3}`) {
		t.Errorf("%v in %s", err, text)
	}
}

func TestAPolledEventHasAScene(t *testing.T) {
	lib := newLibrary(t)
	var n atomic.Int64
	sde.Var(lib, "n", &n, sde.Cumulative)
	log, _ := watch(t, "sde:::db::n")
	hold(t, lib.Region("idle", sde.Wait), 2)
	if in := until(t, log, func() { n.Add(1) }, 2); len(in.Stack) > 0 || in.Values[0].Float() < float64(in.Value) {
		t.Error(in)
	}
}

func TestAKernelEventHasAScene(t *testing.T) {
	// In Thread scope the kernel wakes the set, and in Process scope it is polled.
	for _, scope := range []papi.Scope{papi.Thread, papi.Process} {
		t.Run(scope.String(), func(t *testing.T) {
			set, err := papi.NewEventSet(scope, "perf::page-faults")
			if err != nil {
				testenv.Missing(t, "%v", err)
			}
			defer set.Close()
			log, err := incident.Watch(set, "perf::page-faults", 10)
			must(t, err)
			must(t, set.Start())
			hold(t, newLibrary(t).Region("idle", sde.Wait), 2)
			var kept [][]byte
			until(t, log, func() { kept = append(kept, bytes.Repeat([]byte{1}, 4*os.Getpagesize())) }, 2)
		})
	}
}

func TestGoroutinesThatExitInARegionAreForgotten(t *testing.T) {
	lib := newLibrary(t)
	count, leaked := lib.Counter("count"), lib.Region("leaked")
	log, _ := watch(t, "sde:::db::count")
	hold(t, lib.Region("idle"), 2)
	var wg sync.WaitGroup
	for range 50 {
		wg.Go(func() { leaked.Begin() })
	}
	wg.Wait()
	until(t, log, count.Inc, 2)
}

func TestAStormIsAccountedFor(t *testing.T) {
	lib := newLibrary(t)
	count, work := lib.Counter("count"), lib.Region("work")
	_, stop := watch(t, "sde:::db::count")
	hold(t, lib.Region("idle", sde.Wait), 1000)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			defer work.Begin().End()
			for range 25_000 {
				count.Inc()
			}
		})
	}
	wg.Wait()
	if r := stop(); r.Weight+r.Missed != 100_000 || r.Missed == 0 || r.Incidents == 0 || r.Patterns[0].Groups[0].Max != 1000 {
		t.Error(r)
	}
}

func TestScenesCannotBeInline(t *testing.T) {
	newLibrary(t).Counter("count")
	set, err := papi.NewEventSet(papi.Process, "sde:::db::count")
	must(t, err)
	defer set.Close()
	if err := set.OnOverflow("sde:::db::count", 1, func(papi.Overflow) {}, papi.Inline, papi.WithScene); err == nil {
		t.Error("no error")
	}
}

// BenchmarkStorm overflows at every increment, beside 10,000 goroutines.
func BenchmarkStorm(b *testing.B) {
	lib := newLibrary(b)
	count := lib.Counter("count")
	_, stop := watch(b, "sde:::db::count")
	hold(b, lib.Region("idle", sde.Wait), 10_000)
	for b.Loop() {
		count.Inc()
	}
	b.ReportMetric(float64(stop().Incidents)/b.Elapsed().Seconds(), "incidents/s")
}
