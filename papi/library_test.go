//go:build !sdeoff

package papi_test

import (
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// watchTotals reads set until stop is called, and fails the test if a value goes down.
func watchTotals(t *testing.T, set *papi.EventSet) (stop func()) {
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		var last, now []papi.Value
		for !done.Load() {
			now, _ = set.Read(now[:0])
			for i := range last {
				if !(now[i].Float() >= last[i].Float()) {
					t.Errorf("%s went from %v to %v", now[i].Event(), last[i].Float(), now[i].Float())
					return
				}
			}
			last, now = now, last
			runtime.Gosched()
		}
	})
	return func() { done.Store(true); wg.Wait() }
}

func TestNoCountIsLostWhileGOMAXPROCSChanges(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const goroutines = 64
	each := 200_000
	if !rt.Fast() {
		each = 20_000
	}
	lib, p := newLibrary(t)
	hits, busy, wait := lib.Counter("hits"), lib.FloatCounter("busy"), lib.Recorder("wait")
	events := []string{p + "hits", p + "busy", p + "wait:CNT", p + "wait:SUM"}
	set := startSet(t, papi.Process, events...)
	defer watchTotals(t, set)()
	defer watchTotals(t, startSet(t, papi.Process, events...))()

	var changes atomic.Int64
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			for i := range each {
				hits.Add(3)
				busy.Add(0.5)
				wait.Record(float64(i % 1000))
				if i%(each/2) == each/4 {
					runtime.GOMAXPROCS([]int{2, 1, 5, 3, 17, 2, 64, 4}[changes.Add(1)%8])
				}
			}
		})
	}
	wg.Wait()
	n := float64(goroutines * each)
	wantInts(t, read(t, set), int64(3*n), int64(n/2), int64(n), int64(499.5*n))
}

func TestInstancesAddUpOrArePickedByLabel(t *testing.T) {
	name, p := uniqueName()
	var depths [2]int
	libs := make([]*sde.Library, 2)
	for i := range libs {
		libs[i] = openLibrary(t, name, sde.Label("shard", strconv.Itoa(i)))
		depths[i] = 10 + i
		sde.Var(libs[i], "depth", &depths[i], sde.Instant)
		sde.Var(libs[i], "deepest", &depths[i], sde.Instant, sde.Combine(sde.Max))
	}
	first, second, unlabelled := libs[0].Counter("hits"), libs[1].Counter("hits"), openLibrary(t, name).Counter("hits")
	set := startSet(t, papi.Process, p+"hits", p+"hits{shard=1}", p+"hits{shard=}", p+"depth", p+"depth{shard=0}", p+"deepest")
	first.Add(1)
	second.Add(20)
	unlabelled.Add(300)
	values := read(t, set)
	wantFloats(t, values, 321, 20, 300, invalid, 10, 11)
	wantError(t, values[3].Err(), papi.ErrNoValue, "sde.Combine")

	libs[1].Close()
	second.Add(4000)
	wantFloats(t, read(t, set), 321, 20, 300, 10, 10, 10)
	libs[0].Close()
	wantFloats(t, read(t, set), 321, 20, 300, invalid, invalid, invalid)
	if second.Value() != 4020 {
		t.Errorf("the closed handle has %d", second.Value())
	}
}

func TestSharedVariableIsCountedOnce(t *testing.T) {
	name, p := uniqueName()
	global := new(int64)
	set := startSet(t, papi.Process, p+"calls?")
	declare := func() *sde.Library {
		lib := openLibrary(t, name)
		sde.Var(lib, "calls", global, sde.Cumulative)
		return lib
	}
	first, second := declare(), declare()
	*global += 5
	first.Close()
	*global += 5
	wantInts(t, read(t, set), 10)
	second.Close()
	declare()
	*global++
	wantInts(t, read(t, set), 11)
}

func TestOpeningAndClosingLeavesTotalsRightAndMemoryFlat(t *testing.T) {
	cycles := 100_000
	if !rt.Fast() {
		cycles = 20_000
	}
	for _, instances := range []string{"alike", "labelled", "named"} {
		t.Run(instances, func(t *testing.T) {
			name, p := uniqueName()
			set := startSet(t, papi.Process, p+"hits?", p+"busy?", p+"wait:CNT?", p+"calls?", p+"hits{id=7}?")
			var warm uint64
			for i := range cycles {
				if i == cycles/4 {
					warm = liveHeap()
				}
				var lib *sde.Library
				switch {
				case instances == "named" && i > 0:
					lib = sde.NewLibrary(fmt.Sprint(name, "-", i))
				case instances == "labelled":
					lib = sde.NewLibrary(name, sde.Label("id", strconv.Itoa(i)))
				default:
					lib = sde.NewLibrary(name)
				}
				hits, calls := lib.Counter("hits"), 3
				hits.Add(2)
				lib.FloatCounter("busy").Add(0.1)
				lib.Recorder("wait").Record(1)
				sde.Var(lib, "calls", &calls, sde.Cumulative)
				lib.Close()
				hits.Add(1000) // late, and in nobody's total
			}
			if grown := int64(liveHeap() - warm); grown > 1<<20 {
				t.Errorf("the heap grew by %d bytes", grown)
			}
			n, seventh := float64(cycles), invalid
			switch instances {
			case "named":
				n = 1
			case "labelled":
				seventh = 2
			}
			wantFloats(t, read(t, set), 2*n, 0.1*n, n, 3*n, seventh)
		})
	}
}

func TestTotalsNeverGoDownAsLibrariesClose(t *testing.T) {
	name, p := uniqueName()
	open := func() (*sde.Library, func()) {
		lib := sde.NewLibrary(name)
		hits, busy, wait := lib.Counter("hits"), lib.FloatCounter("busy"), lib.Recorder("wait")
		var calls, pulled atomic.Int64
		sde.Func(lib, "calls", calls.Load, sde.Cumulative)
		sde.Var(lib, "pulled", &pulled, sde.Cumulative)
		return lib, func() { hits.Inc(); busy.Add(0.1); wait.Record(1); calls.Add(1); pulled.Add(1) }
	}
	first, _ := open()
	first.Close()
	defer watchTotals(t, startSet(t, papi.Process, p+"hits", p+"busy", p+"wait:CNT", p+"calls", p+"pulled"))()
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for range 1000 {
				lib, update := open()
				wg.Go(lib.Close)
				for range 50 {
					update()
				}
			}
		})
	}
	wg.Wait()
}

func TestCloseTakesALastReadingAndLetsGo(t *testing.T) {
	lib, p := newLibrary(t)
	owner := new([100]int)
	var calls atomic.Int64
	sde.Var(lib, "size", &owner[1], sde.Instant)
	func(owner *[100]int) {
		sde.Func(lib, "done", func() int { calls.Add(1); return owner[0] }, sde.Cumulative)
	}(owner)
	set := startSet(t, papi.Process, p+"size", p+"done")
	owner[0] = 9
	alive := weak.Make(owner)
	lib.Close()
	before := calls.Load()
	if runtime.GC(); alive.Value() != nil {
		t.Error("the owner is still reachable")
	}
	wantFloats(t, read(t, set), invalid, 9)
	if calls.Load() != before {
		t.Error("the callback ran after Close")
	}
}

func TestCloseUnderTheCallbacksOwnLockEnds(t *testing.T) {
	t.Parallel()
	lib, p := newLibrary(t)
	var mu sync.Mutex
	done := 0
	sde.Func(lib, "done", func() int {
		mu.Lock()
		defer mu.Unlock()
		return done
	}, sde.Cumulative)
	set := startSet(t, papi.Process, p+"done")
	done = 4
	read(t, set)

	mu.Lock()
	done = 6
	began := time.Now()
	lib.Close()
	mu.Unlock()
	if took := time.Since(began); took > 5*time.Second {
		t.Errorf("Close took %v", took)
	}
	if v := read(t, set)[0]; v.Float() != 4 || v.Marks() != papi.Incomplete {
		t.Errorf("got %v, want the last reading, marked", v)
	}
}

func TestBadAmountsAreIgnoredAndCounted(t *testing.T) {
	name, p := uniqueName()
	lib := openLibrary(t, name)
	hits, busy, depth := lib.Counter("hits"), lib.FloatCounter("busy"), lib.Gauge("depth")
	set := startSet(t, papi.Process, p+"hits", p+"busy", p+"depth", "sde:::sdekit::misuse{cause=bad-amount, library="+name+"}")
	for range 2 { // the second round takes the fast path
		hits.Add(-1)
		busy.Add(-1)
		busy.Add(invalid)
		depth.Add(invalid)
		hits.Inc()
		busy.Add(0.25)
		depth.Add(-1)
	}
	wantFloats(t, read(t, set), 2, 0.5, -2, 8)
}

func TestSelectorThatMayMissOverflowedUpdatesIsMarked(t *testing.T) {
	lib, p := newLibrary(t, sde.Label("shard", "a"))
	requests := lib.CounterVec("requests", []string{"method", "code"}, sde.Limit(1))
	marks := map[string]papi.Mark{
		"": 0, "{shard=a}": 0, "{shard=b}": 0, "{shard=b,code=200}": 0, "{method=GET,code=200}": 0, "{sde_overflow=true}": 0,
		"{code=200}": papi.Incomplete, "{method=PUT,code=200}": papi.Incomplete,
	}
	var events []string
	for selector := range marks {
		events = append(events, p+"requests"+selector)
	}
	for _, scope := range []papi.Scope{papi.Process, papi.Goroutine} {
		requests.With("GET", "200").Inc()
		set := startSet(t, scope, events...)
		requests.With("PUT", "200").Inc()
		for _, v := range read(t, set) {
			if want := marks[v.Event()[len(p+"requests"):]]; v.Err() != nil || v.Marks() != want {
				t.Errorf("%s = %v, want the marks %q", v.Event(), v, want)
			}
		}
	}
}
