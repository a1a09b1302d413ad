//go:build !sdeoff

package remote

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func describe(metrics []papi.Metric) string {
	var text strings.Builder
	for _, m := range metrics {
		fmt.Fprintf(&text, "%q %v %q %q %q %v\n", m.Name, m.Kind, m.Unit, m.Help, m.Labels, m.Writable)
		for _, p := range m.Points {
			fmt.Fprintf(&text, "%q %d %q %q %v %v\n", p.Labels, p.Start.UnixNano(), p.Value.Event(), p.Value, p.Value.Kind(), p.Histogram)
		}
	}
	return text.String()
}

func TestASnapshotArrivesIntact(t *testing.T) {
	client, lib := serveHere(t, nil), sde.NewLibrary("intact")
	defer lib.Close()
	many := lib.CounterVec("many\xff", []string{"k"}, sde.Help("\"a\xfe\n"))
	for i := range 600 {
		many.With("\xfd" + strconv.Itoa(i)).Add(1<<53 + int64(i))
	}
	lib.Gauge("infinite").Set(math.Inf(1))
	lib.Recorder("empty")
	lib.Counter("zero")
	wait := lib.Recorder("wait", sde.Unit("s"))
	for _, x := range []float64{-2, 0, 0.5, 1e9, math.NaN()} {
		wait.Record(x)
	}
	sde.Func(lib, "broken", func() int { panic("no") }, sde.Instant)
	got, want := must(client.Snapshot(t.Context(), "sde:::intact::*")), must(papi.Snapshot(t.Context(), "sde:::intact::*"))
	if len(got) != 6 || describe(got) != describe(want) {
		t.Errorf("got:\n%s\nwant:\n%s", describe(got), describe(want))
	}
	if _, err := client.Snapshot(t.Context(), "sde:::intact::wiat"); !errors.Is(err, papi.ErrUnknownEvent) || !strings.Contains(err.Error(), "mean sde:::intact::wait?") {
		t.Error(err)
	}
}

func TestWrite(t *testing.T) {
	client, lib := serveHere(t, nil), sde.NewLibrary("knobs")
	defer lib.Close()
	var limit, fixed atomic.Int32
	sde.Var(lib, "limit", &limit, sde.Instant, sde.Writable)
	sde.Var(lib, "fixed", &fixed, sde.Instant)
	if err := client.Write(t.Context(), "sde:::knobs::limit", -7); err != nil {
		t.Error(err)
	}
	if client.Write(t.Context(), "sde:::knobs::limit", 1<<40) == nil || client.Write(t.Context(), "sde:::knobs::fixed", 1) == nil || limit.Load() != -7 || fixed.Load() != 0 {
		t.Errorf("limit is %d and fixed %d", limit.Load(), fixed.Load())
	}
}

func check(t *testing.T, values []papi.Value, want string) {
	t.Helper()
	if got := fmt.Sprint(values); !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func started(t *testing.T, set *EventSet) *EventSet {
	t.Helper()
	t.Cleanup(func() { set.Close() })
	if err := set.Start(); err != nil {
		t.Fatal(err)
	}
	return set
}

func TestASetGetsTheLastReadingOrNone(t *testing.T) {
	for want, end := range map[string]func(child){"[10 20]": child.finish, "without agent.Stop": child.kill} {
		host := startHost(t, 0)
		set := started(t, must(NewEventSet(host.Process.Pid, "sde:::host::hits", "twice=sde:::host::hits * 2")))
		host.next("added").next("added")
		check(t, must(set.Accum(nil)), "[20 40]")
		end(host.next("added"))
		check(t, must(set.Stop()), want)
	}
}

func TestChildrenAreCountedFromTheirStartAndAddedUp(t *testing.T) {
	set := started(t, must(NewChildrenSet("sde:::host::hits", "go:::/gc/gogc:percent")))
	startHost(t, 0, set.Env()...).next("added").finish()
	check(t, must(set.Read(nil)), "[13 100]")
	startHost(t, 0, set.Env()...).finish()
	startHost(t, 0, set.Env()...).next("added")
	check(t, must(set.Stop()), "[29 invalid (go:::/gc/gogc:percent: no value: several processes")
}

func TestAHangingCallbackIsCalledOnceAndCostsOneValue(t *testing.T) {
	t.Parallel()
	client, lib := serveHere(t, nil), sde.NewLibrary("hanging")
	defer lib.Close()
	var calls atomic.Int32
	release := make(chan struct{})
	sde.Func(lib, "f", func() int { calls.Add(1); <-release; return 1 }, sde.Instant)
	sde.Func(lib, "quick", func() int { return 7 }, sde.Instant)
	fine := lib.Counter("fine")
	set := started(t, must(NewEventSet(client.pid, "sde:::hanging::f", "sde:::hanging::quick", "sde:::hanging::fine")))
	for range 5 {
		fine.Add(3)
		values := must(set.Accum(nil))
		check(t, values[:1], "has not returned")
		check(t, values[1:], "[7 3]")
	}
	if calls.Load() != 1 {
		t.Errorf("%d calls", calls.Load())
	}
	close(release)
	eventually(t, "it is read again", func() bool { return must(set.Read(nil))[0].Float() == 1 })
}

func TestFollowMissesNoShortLivedLibrary(t *testing.T) {
	const libraries = 300
	end := must(serveHere(t, nil).Follow("sde:::brief*"))
	for i := range libraries {
		lib := sde.NewLibrary("brief" + strconv.Itoa(i))
		lib.Gauge("depth")
		lib.Counter("depth") // refused
		lib.Close()
	}
	if events := must(end()); len(events) != 2*libraries {
		t.Errorf("%d of %d descriptions", len(events), 2*libraries)
	}
}

func BenchmarkSnapshot(b *testing.B) {
	client := serveHere(b, nil)
	for _, n := range []int{10, 10_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			lib := sde.NewLibrary("bench" + strconv.Itoa(n))
			defer lib.Close()
			for i := range n {
				lib.Counter(strconv.Itoa(i)).Inc()
			}
			for b.Loop() {
				must(client.Snapshot(b.Context(), "sde:::bench"+strconv.Itoa(n)+"::*"))
			}
		})
	}
}
