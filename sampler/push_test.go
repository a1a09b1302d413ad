package sampler

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler/internal/sourcelist"
	"github.com/sdekit/sdekit/sde"
)

// scaled is n, or less where every sample costs a walk by the runtime.
func scaled(n int) int {
	if rt.Fast() {
		return n
	}
	return n / 100
}

//go:noinline
func lookup(misses *sde.Counter) { misses.Inc() }

//go:noinline
func often(c *sde.Counter) { lookup(c) }

func sometimes(c *sde.Counter) { lookup(c) } // inlined

//go:noinline
func rarely(c *sde.Counter) { lookup(c) }

// threeCallers repeats itself every 100 events.
func threeCallers(c *sde.Counter, events int) {
	var goroutines sync.WaitGroup
	for range 4 {
		goroutines.Go(func() {
			for i := range events / 4 {
				switch {
				case i%100 < 70:
					often(c)
				case i%100 < 99:
					sometimes(c)
				default:
					rarely(c)
				}
			}
		})
	}
	goroutines.Wait()
}

var planted = map[string]int{"often": 70, "sometimes": 29, "rarely": 1}

func TestPprofShowsExactCounts(t *testing.T) {
	lib, prefix := newLibrary(t)
	c, events := lib.Counter("misses"), scaled(1_000_000)
	s := start(t, Every(prefix+"misses", 1))
	threeCallers(c, events)
	var file bytes.Buffer
	_, err := s.WriteTo(&file)
	check(t, err)
	name := filepath.Join(t.TempDir(), "profile.pb.gz")
	check(t, os.WriteFile(name, file.Bytes(), 0o600))
	top, err := exec.Command(testenv.Tool(t, "go"), "tool", "pprof", "-top", name).CombinedOutput()
	want := []string{"Type: " + prefix + "misses\n", fmt.Sprintf(`\n +%d +100%% .*sampler.lookup\n`, events)}
	for caller, percent := range planted {
		want = append(want, fmt.Sprintf(` %d +%d.00%% .*sampler.%s\b`, events/100*percent, percent, caller))
	}
	for _, pattern := range want {
		if !regexp.MustCompile(pattern).Match(top) {
			t.Errorf("no match for %q (%v) in:\n%s", pattern, err, top)
		}
	}
}

func TestPeriodKeepsNoStepWithCallers(t *testing.T) {
	lib, prefix := newLibrary(t)
	c := lib.Counter("misses")
	const events = 1_000_000
	r := sample(t, func() { threeCallers(c, events) }, Every(prefix+"misses", 100))
	for caller, percent := range planted {
		r.wantShare(t, caller, r.sum("^lookup "+caller), events, float64(percent))
	}
	r = sample(t, func() {
		for range events / 2 {
			often(c)
			rarely(c)
		}
	}, Every(prefix+"misses", 100))
	r.wantShare(t, "one of two that alternate", r.sum("^lookup often"), events, 50)
}

func TestWeightsAndUnits(t *testing.T) {
	lib, prefix := newLibrary(t)
	bytesRead, busy := lib.Counter("read", sde.Unit("By")), lib.FloatCounter("busy", sde.Unit("s"))
	energy, wait := lib.FloatCounter("energy", sde.Unit("J")), lib.Recorder("wait", sde.Unit("s"))
	a, b := lib.Counter("a"), lib.Counter("b")
	lib.Group("both", sde.Sum, "a", "b")
	sources, err := ParseSources(strings.ReplaceAll("$read@1000, $busy, $energy, $wait, $wait:SUM@10, $both, $late?, $never?, nothing:::here?", "$", prefix))
	check(t, err)
	r := sample(t, func() {
		late := lib.Counter("late")
		for range 1000 {
			bytesRead.Add(1_000_000)
			busy.Add(0.25e-6)
			energy.Add(0.125)
			wait.Record(2)
			a.Inc()
			b.Add(2)
			late.Inc()
		}
		a.Add(-1)
		wait.Record(math.NaN())
	}, sources...)
	types := []struct {
		name, unit  string
		sum, within float64
	}{
		{"read", "bytes", 1e9, 0}, {"busy", "nanoseconds", 250_000, 0}, {"energy", "microJ", 125e6, 0}, {"wait", "count", 1000, 0},
		{"wait:SUM", "nanoseconds", 2000e9, 0.1}, {"both", "count", 3000, 0}, {"late", "count", 1000, 0}, {"never", "count", 0, 0},
	}
	if len(r.SampleType) != len(types) {
		t.Fatalf("the types are %v", r.SampleType)
	}
	for i, want := range types {
		got, sum := r.SampleType[i], float64(r.sumOf(i, "^TestWeightsAndUnits.func1 "))
		if got.Type != prefix+want.name || got.Unit != want.unit || math.Abs(sum-want.sum) > want.within*want.sum {
			t.Errorf("got %v of %v, want %v", sum, got, want)
		}
	}
	r.wantComment(t, "never: no library declared it")
	r.wantComment(t, "not sampled: nothing:::here")
}

func TestIdleAndBusyProfilesMerge(t *testing.T) {
	lib, prefix := newLibrary(t)
	energy, size := lib.FloatCounter("energy", sde.Unit("J")), lib.Recorder("size")
	sources := []Option{Every(prefix+"energy", 1), Every(prefix+"size:SUM", 1)}
	idle := sample(t, func() {}, sources...)
	busy := sample(t, func() { energy.Add(2); size.Record(3) }, sources...)
	_, err := profile.Merge([]*profile.Profile{idle.Profile, busy.Profile})
	check(t, err)
}

func TestRoundingIsMarked(t *testing.T) {
	lib, prefix := newLibrary(t)
	energy := lib.FloatCounter("energy", sde.Unit("J"))
	sample(t, func() { energy.Add(1e-7) }, Every(prefix+"energy", 1)).wantComment(t, "whole microJ changed its fractional amounts by 100%")
	if r := sample(t, func() { energy.Add(0.1) }, Every(prefix+"energy", 1)); len(r.Comments) > 0 {
		t.Errorf("the comments are %q", r.Comments)
	}
}

func TestProfileOfAbsentSourcesHasAType(t *testing.T) {
	r := sample(t, func() {}, Every("nothing:::here?", 1))
	if len(r.SampleType) != 1 || len(r.Sample) != 0 {
		t.Errorf("got the types %v and %d samples", r.SampleType, len(r.Sample))
	}
	r.wantComment(t, "not sampled")
}

func TestContext(t *testing.T) {
	lib, prefix := newLibrary(t)
	requests, outer, inner := lib.CounterVec("requests", []string{"code", "host"}), lib.Region("outer"), lib.Region("inner")
	serve := func(code string, times int) {
		for range times {
			lookup(requests.With(code, "backend"))
		}
	}
	t.Setenv("SLURM_PROCID", "0")
	failures := start(t, Every(prefix+"requests{code=500}", 1), Rank(7))
	r := sample(t, func() {
		for i := range 4 { // all from one call path
			if i == 2 {
				defer outer.Begin().End()
				defer inner.Begin().End()
			}
			serve([]string{"200", "500"}[i%2], 1<<i)
		}
	}, Every(prefix+"requests", 1))
	library := strings.TrimPrefix(prefix, "sde:::")
	regions := "region=" + library + "outer > " + library + "inner"
	r.want(t, 1, "", "code=200", "region=")
	r.want(t, 2, "", "code=500", "region=")
	r.want(t, 4, "", "code=200", regions)
	r.want(t, 8, "", "code=500", regions)
	host, _ := os.Hostname()
	r.want(t, 15, "", "event.host=backend", "host="+host, "rank=0", fmt.Sprint("process=", os.Getpid()))
	read(t, failures).want(t, 10, "", "rank=7")
}

func TestInlinedCallsHaveTheirLines(t *testing.T) {
	lib, prefix := newLibrary(t)
	c := lib.Counter("n")
	var file string
	var line int
	r := sample(t, func() {
		_, file, line, _ = runtime.Caller(0)
		sometimes(c)
	}, Every(prefix+"n", 1))
	r.want(t, 1, `^lookup sometimes \S+func1 sample TestInlinedCallsHaveTheirLines testing.tRunner $`)
	var lines []profile.Line
	for _, location := range r.Sample[0].Location {
		lines = append(lines, location.Line...)
	}
	if got := lines[2]; got.Function.Filename != file || got.Line != int64(line+1) {
		t.Errorf("got %s:%d, want %s:%d", got.Function.Filename, got.Line, file, line+1)
	}
}

func TestStackGrowthAndDeepRecursion(t *testing.T) {
	lib, prefix := newLibrary(t)
	c := lib.Counter("n")
	r := sample(t, func() {
		for range 3 {
			var done sync.WaitGroup
			done.Go(func() { // its stack moves as it grows, and as the collector shrinks it
				for depth := range 300 {
					recurse(depth, c.Inc)
				}
				recurse(10_000, c.Inc)
				runtime.GC()
			})
			done.Wait()
		}
	}, Every(prefix+"n", 1))
	r.want(t, 3*301, "")
	r.want(t, 3, `^(recurse )+\(truncated\) $`)
	for _, depth := range []int{1, 17, 300} {
		r.want(t, 3, fmt.Sprintf(`^(recurse ){%d}Test`, depth))
	}
}

func TestUpdateDuringPanic(t *testing.T) {
	lib, prefix := newLibrary(t)
	c := lib.Counter("n")
	var nowhere *int
	r := sample(t, func() {
		for _, fail := range []func(){func() { panic("planted") }, func() { *nowhere = 1 }} {
			for range 50 {
				func() {
					defer func() { _ = recover() }()
					defer lookup(c)
					recurse(3, fail)
				}()
			}
		}
	}, Every(prefix+"n", 1))
	r.want(t, 100, "")
	r.want(t, 100, `^lookup runtime.gopanic .*(recurse ){3}.*TestUpdateDuringPanic testing.tRunner $`)
}

// branch reaches the counter by one of 2^bits paths, which all have one depth.
//
//go:noinline
func branch(c *sde.Counter, path, bits int) {
	switch {
	case bits == 0:
		c.Inc()
	case path&1 == 0:
		branch(c, path>>1, bits-1)
	default:
		turn(c, path>>1, bits-1)
	}
}

func turn(c *sde.Counter, path, bits int) { branch(c, path, bits) }

func TestMorePathsThanTheCacheOrTheTreeHolds(t *testing.T) {
	lib, prefix := newLibrary(t)
	c := lib.Counter("n")
	const bits = 6
	rounds := scaled(2000)
	small := start(t, Every(prefix+"n", 1), MaxNodes(50))
	s := start(t, Every(prefix+"n", 1))
	var goroutines sync.WaitGroup
	for range 2 {
		goroutines.Go(func() {
			for i := range rounds << bits {
				branch(c, i, bits)
			}
		})
	}
	for before, i := int64(0), 0; i < 20; i++ {
		now := read(t, s).sum("")
		if after := c.Value(); now < before || now > after {
			t.Fatalf("a total of %d came after one of %d, with %d counted", now, before, after)
		}
		before = now
	}
	goroutines.Wait()
	r := read(t, s)
	for _, path := range r.Sample {
		if path.Value[0] != int64(2*rounds) || len(r.Sample) != 1<<bits {
			t.Fatalf("want %d paths of %d:\n%v", 1<<bits, 2*rounds, r)
		}
	}
	r = read(t, small)
	r.want(t, c.Value(), `sync.\(\*WaitGroup\).Go.func1 $`)
	if other := r.sum(`^\(other\) (branch|turn) `); other < c.Value()/2 || len(r.Sample) > 50 {
		t.Errorf("(other) has %d in:\n%v", other, r)
	}
}

func TestStartAndStopUnderLoad(t *testing.T) {
	lib, prefix := newLibrary(t)
	c, region := lib.Counter("n"), lib.Region("r")
	throughout := start(t, Every(prefix+"n", 1))
	var done atomic.Bool
	var load sync.WaitGroup
	for range 3 {
		load.Go(func() {
			for !done.Load() {
				span := region.Begin()
				often(c)
				span.End()
				runtime.Gosched()
			}
		})
	}
	for range 100 {
		before := c.Value()
		r := sample(t, func() { rarely(c) }, Every(prefix+"n", 1), Rate("perf::cpu-clock?", 1000), MaxNodes(1000))
		r.want(t, 1, "^lookup rarely ")
		if total := r.sum(""); total > c.Value()-before {
			t.Fatalf("%d sampled of %d counted", total, c.Value()-before)
		}
		if strings.Contains(strings.Join(r.Comments, ""), "runtime/pprof") {
			break // which takes long to stop
		}
	}
	done.Store(true)
	load.Wait()
	read(t, throughout).want(t, c.Value(), "^lookup ")
}

func TestMemoryDoesNotGrowWithEvents(t *testing.T) {
	lib, prefix := newLibrary(t)
	c := lib.Counter("n")
	s := start(t, Every(prefix+"n", 1))
	heapAfter := func(events int) int64 {
		threeCallers(c, events)
		runtime.GC()
		runtime.GC() // the first leaves what pools held
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	few, many := scaled(1_000_000), scaled(4_000_000)
	if rt.Fast() && os.Getenv("SDEKIT_CI") != "" {
		many = 99_000_000 // which takes seconds
	}
	first, second := heapAfter(few), heapAfter(many)
	t.Logf("the heap is %d bytes after %d events and %d after %d", first, few, second, few+many)
	const cacheOfOneP = 20 << 10 // a P may first be used in the second run
	if second-first > int64(runtime.GOMAXPROCS(0))*cacheOfOneP {
		t.Error("it grew")
	}
	read(t, s).want(t, int64(few+many), "^lookup ")
	if n := testing.AllocsPerRun(100, func() { often(c) }); n != 0 && rt.Fast() {
		t.Errorf("a sample allocates %v times", n)
	}
}

func TestObserveUpdates(t *testing.T) {
	lib, prefix := newLibrary(t)
	c := lib.Counter("n")
	calls, before := 0, stacks.Now()
	sample(t, func() { often(c); often(c) }, Every(prefix+"n", 1), Observe(func(s Sample) {
		calls++
		var names strings.Builder
		for frames, more := s.Frames(), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			names.WriteString(frame.Function + " ")
		}
		if s.Event != prefix+"n" || s.Weight != 1 || s.Goroutine != rt.GoroutineID() || s.Time < before || s.Time > stacks.Now() ||
			!regexp.MustCompile(`^(\S+Inc )?\S+lookup \S+often `).MatchString(names.String()) {
			t.Errorf("got %+v in %s", s, &names)
		}
	})).want(t, 2, "^lookup often ")
	if calls != 2 {
		t.Errorf("observed %d samples of 2", calls)
	}
}

func TestObserversPanicIsAnError(t *testing.T) {
	lib, prefix := newLibrary(t)
	c := lib.Counter("n")
	calls := 0
	s := start(t, Every(prefix+"n", 1), Observe(func(Sample) { calls++; panic("planted") }))
	often(c)
	often(c)
	if err := s.Stop(); err == nil || !strings.Contains(err.Error(), "planted") || calls != 1 {
		t.Errorf("after %d calls, Stop gave %v", calls, err)
	}
	read(t, s).want(t, 2, "^lookup often ")
}

func TestRefusals(t *testing.T) {
	lib, prefix := newLibrary(t)
	var variable int
	sde.Var(lib, "pulled", &variable, sde.Cumulative)
	lib.Counter("misses")
	lib.Recorder("wait")
	misses := Every(prefix+"misses", 1)
	for _, test := range []struct {
		options []Option
		class   error
		phrase  string
	}{
		{nil, sourcelist.ErrEmpty, ""},
		{[]Option{misses, Every(prefix+"pulled", 1)}, papi.ErrUnsupported, "use a push counter"},
		{[]Option{Every("go:::/gc/heap/allocs:bytes", 1)}, papi.ErrUnsupported, "use a push counter"},
		{[]Option{Every(prefix+"mises", 1)}, papi.ErrUnknownEvent, "did you mean"},
		{[]Option{Every("perf::page-fault", 1)}, papi.ErrUnknownEvent, ""},
		{[]Option{Every("ebpf:::off-cpu", 1)}, papi.ErrUnknownEvent, "papi/ebpf"},
		{[]Option{Every(prefix+"wait:P99", 1)}, papi.ErrBadName, ":SUM"},
		{[]Option{Every(prefix+"misses:SUM", 1)}, papi.ErrBadName, ""},
		{[]Option{Every(prefix+"misses", 0)}, papi.ErrBadName, "at least 1"},
		{[]Option{Rate(prefix+"misses", 100)}, papi.ErrUnsupported, "period"},
		{[]Option{misses, misses}, papi.ErrBadName, "twice"},
		{[]Option{misses, Scope(papi.Children)}, papi.ErrScope, "only perf events"},
		{[]Option{misses, Scope(papi.Thread)}, papi.ErrScope, "whole processes"},
	} {
		if _, err := Start(test.options...); !errors.Is(err, test.class) || !strings.Contains(err.Error(), test.phrase) {
			t.Errorf("got %v, want %q with %q", err, test.class, test.phrase)
		}
	}
	s := start(t, misses)
	check(t, s.Stop())
	if err := s.Stop(); !errors.Is(err, ErrStopped) {
		t.Errorf("a second Stop gave %v", err)
	}
	if _, err := s.WriteTo(&fullAfter{1}); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("a failed write gave %v", err)
	}
}

type fullAfter struct{ writes int }

func (w *fullAfter) Write(data []byte) (int, error) {
	if w.writes--; w.writes < 0 {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}

func TestWriteRegions(t *testing.T) {
	lib, prefix := newLibrary(t)
	c, outer, inner := lib.Counter("n"), lib.Region("outer"), lib.Region("inner", sde.Wait)
	watch, err := papi.WatchRegions([]string{prefix + "n", "half=" + prefix + "n / 2"})
	check(t, err)
	span := outer.Begin()
	c.Add(5)
	for range 3 {
		span := inner.Begin()
		c.Add(10)
		span.End()
	}
	span.End()
	report := watch.Stop()
	var file bytes.Buffer
	_, err = WriteRegions(&file, report)
	check(t, err)
	r := parse(t, &file)
	const both = `^\S+::inner \S+::outer $`
	if len(r.SampleType) != 3 || r.sumOf(1, both, "wait=true") != 3 || r.sumOf(2, both) != 30 || r.sumOf(2, `^\S+outer $`) != 5 ||
		math.Abs(float64(r.sum(""))-report.Paths[0].Inclusive*1e9) > 2 {
		t.Errorf("got:\n%v", r)
	}
	r.wantComment(t, "half is left out")
}

func FuzzParseSources(f *testing.F) {
	for _, seed := range []string{`sde:::a::"b@2"{c="d,@"}@100`, "perf::cycles@99Hz, perf::cpu/event=0x3c,umask=1/", "ebpf:::off-cpu@", "PAPI_TOT_CYC@-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		options, _ := ParseSources(list)
		for _, r := range collect(options).requests {
			if _, err := papi.ParseName(r.event); err != nil || r.n < 1 {
				t.Errorf("accepted %+v: %v", r, err)
			}
		}
	})
}
