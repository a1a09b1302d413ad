//go:build !sdeoff

package sdeprom_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/sdekit/sdekit/exporter/sdeprom"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

var libraries atomic.Int32

// A fixture is a new library, for whose name LIB stands, and a registry.
type fixture struct {
	*testing.T
	*sde.Library
	name     string
	registry *prometheus.Registry
}

func newFixture(t *testing.T) *fixture {
	name := fmt.Sprint("lib", libraries.Add(1))
	f := &fixture{t, sde.NewLibrary(name), name, prometheus.NewPedanticRegistry()}
	t.Cleanup(func() { f.Close() })
	return f
}

func (f *fixture) expand(text string) string { return strings.ReplaceAll(text, "LIB", f.name) }

func (f *fixture) export(events string, options ...sdeprom.Option) *sdeprom.Collector {
	c := sdeprom.NewCollector(append(options, sdeprom.Events(f.expand(events)))...)
	f.Cleanup(c.Close)
	f.registry.MustRegister(c)
	return c
}

// expect scrapes, and looks for each line. One that starts with ! is a prefix that must be absent.
func (f *fixture) expect(lines ...string) (page string) {
	f.Helper()
	response := httptest.NewRecorder()
	promhttp.HandlerFor(f.registry, promhttp.HandlerOpts{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	page = "\n" + response.Body.String()
	for _, line := range lines {
		text, absent := strings.CutPrefix(f.expand(line), "!")
		if response.Code != http.StatusOK || absent && strings.Contains(page, "\n"+text) || !absent && !strings.Contains(page, "\n"+text+"\n") {
			f.Errorf("want %s in:%s", line, page)
		}
	}
	return page
}

func (f *fixture) first(name string) *dto.Metric {
	families, err := f.registry.Gather()
	i := slices.IndexFunc(families, func(m *dto.MetricFamily) bool { return m.GetName() == f.expand(name) })
	if err != nil || i < 0 {
		f.Fatalf("no %s: %v", name, err)
	}
	return families[i].GetMetric()[0]
}

func TestLaterEventsAppearWithTheirNames(t *testing.T) {
	f := newFixture(t)
	f.export("sde:::LIB::*")
	f.expect("!sde_LIB")
	f.Counter("sent_bytes_total", sde.Unit("By"), sde.Help("Sent.")).Add(1)
	f.Gauge("pool.WaitCount").Set(2)
	f.Gauge("rate", sde.Unit("By/s")).Set(3)
	f.Gauge("a:b", sde.Unit("{request}")).Set(4)
	f.GaugeVec("g", []string{"job", "le", "a.b", "a_b", "__name__", "9"}).With("1", "2", "3", "4", "5", "6").Set(5)
	f.Gauge("cost", sde.Unit("By/{process}")).Set(6)
	f.Gauge("ios", sde.Unit("{read/write}/s")).Set(7)
	sde.NewSeries(f.Library, "steps", cmp.Compare[int]).Record(7)
	f.expect(
		"# HELP sde_LIB_sent_bytes_total Sent. (sde:::LIB::sent_bytes_total)", "sde_LIB_sent_bytes_total 1",
		"sde_LIB_pool_wait_count_value 2", "sde_LIB_rate_bytes_per_second 3", "sde_LIB_a_b 4", "sde_LIB_steps_elements 1",
		"sde_LIB_cost_bytes_per_process 6", "sde_LIB_ios_per_second 7",
		`sde_LIB_g{a_b="4",a_b_1eef715d="3",name="5",sde_9="6",sde_job="1",sde_le="2"} 5`,
	)
}

func TestScrapesFollowSourcesThatComeAndGo(t *testing.T) {
	f := newFixture(t)
	f.export("sde:::LIB::*")
	for _, id := range []string{"a", "b"} {
		instance := sde.NewLibrary(f.name, sde.Label("id", id))
		g := instance.Gauge("g")
		for _, level := range []float64{1, 2} {
			g.Set(level)
			f.expect(fmt.Sprintf("sde_LIB_g{id=%q} %v", id, level))
		}
		instance.Close()
	}
	f.expect("!sde_LIB_g")
}

func TestACollisionRenamesTheNewcomer(t *testing.T) {
	f := newFixture(t)
	f.export("sde:::LIB::*")
	f.Counter("a_b").Add(1)
	f.expect("sde_LIB_a_b_total 1")
	f.Counter("a.b").Add(2)
	if page := f.expect("sde_LIB_a_b_total 1"); !regexp.MustCompile(`\nsde_lib\d+_a_b_[0-9a-f]{8}_total 2\n`).MatchString(page) {
		t.Errorf("a.b is missing:%s", page)
	}
}

func TestThePrefixSparesTheApplicationsNames(t *testing.T) {
	f := newFixture(t)
	f.Counter("hits").Inc()
	f.registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: f.expand("LIB_hits_total"), Help: "Its own."}))
	f.export("sde:::LIB::*")
	f.export("sde:::LIB::*", sdeprom.Prefix("my-app"))
	f.expect("LIB_hits_total 0", "sde_LIB_hits_total 1", "my_app_LIB_hits_total 1")
}

func TestNativeBuckets(t *testing.T) {
	f, before := newFixture(t), time.Now()
	f.export("sde:::LIB::*")
	r := f.Recorder("v")
	for _, x := range []float64{1, 1, 1.001, 4, 0, -2, math.NaN(), math.Inf(1)} {
		r.Record(x)
	}
	f.expect("sde_LIB_v_count 6", "sde_LIB_v_not_finite_total 2", `sde_LIB_v_bucket{le="0"} 2`, `sde_LIB_v_bucket{le="1"} 4`, `sde_LIB_v_bucket{le="2"} 5`)
	h := f.first("sde_LIB_v").GetHistogram()
	var spans []any
	for _, s := range slices.Concat(h.GetPositiveSpan(), h.GetNegativeSpan()) {
		spans = append(spans, s.GetOffset(), s.GetLength())
	}
	got := fmt.Sprintf("%v %v %v %v %v %.3f", h.GetSchema(), h.GetZeroCount(), spans, h.GetPositiveDelta(), h.GetNegativeDelta(), h.GetSampleSum())
	if want := "6 1 [0 2 126 1 64 1] [2 -1 0] [1] 5.001"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if created := h.GetCreatedTimestamp().AsTime(); created.Sub(before).Abs() > time.Minute {
		t.Errorf("created at %v", created)
	}
	r.Record(1e300)
	f.expect(`sde_sdekit_inexact{event="sde:::LIB::v",mark="out of range"} 1`)
}

func TestAZeroedTotalDoesNotFall(t *testing.T) {
	f, n := newFixture(t), 10
	sde.Var(f.Library, "n", &n, sde.Cumulative)
	f.export("sde:::LIB::*")
	created := f.first("sde_LIB_n_total").GetCounter().GetCreatedTimestamp().AsTime()
	n = 1
	f.expect("sde_LIB_n_total 11", `sde_sdekit_inexact{event="sde:::LIB::n",mark="incomplete"} 1`)
	if again := f.first("sde_LIB_n_total").GetCounter().GetCreatedTimestamp().AsTime(); !again.Equal(created) || time.Since(created) > time.Minute {
		t.Errorf("created at %v, then at %v", created, again)
	}
}

type panickingKey int

func (panickingKey) String() string { panic("key") }

func TestPanicsCostOneSeriesOfAWrappedCollector(t *testing.T) {
	f := newFixture(t)
	sde.Func(f.Library, "f", func() int { panic("callback") }, sde.Instant, sde.Label("n", "1"))
	sde.Func(f.Library, "f", func() int { runtime.Goexit(); return 0 }, sde.Instant, sde.Label("n", "2"))
	sde.Func(f.Library, "f", func() int { return 7 }, sde.Instant, sde.Label("n", "3"))
	sde.NewCountingSet[panickingKey](f.Library, "set").Insert(1)
	prometheus.WrapRegistererWith(prometheus.Labels{"app": "x"}, f.registry).MustRegister(sdeprom.NewCollector(sdeprom.Events(f.expand("sde:::LIB::*"))))
	f.expect(`sde_LIB_f{app="x",n="3"} 7`, `!sde_LIB_f{app="x",n="1"}`, `sde_LIB_set_keys{app="x"} 1`,
		`sde_sdekit_unavailable{app="x",event="sde:::LIB::f"} 2`, `sde_sdekit_unavailable{app="x",event="sde:::LIB::set"} 1`)
	f.expect(`sde_sdekit_misuse_total{app="x",cause="callback-panic",event="f",library="LIB"} 2`)
}

func TestHangingCallsDoNotPileUp(t *testing.T) {
	f, release := newFixture(t), make(chan struct{})
	var hanging atomic.Bool
	var calls atomic.Int32
	sde.Func(f.Library, "slow", func() int {
		if hanging.Load() {
			calls.Add(1)
			<-release
		}
		return 1
	}, sde.Instant)
	f.Counter("fine").Inc()
	f.export("sde:::LIB::*, twice=2 * sde:::LIB::slow")
	hanging.Store(true)
	defer close(release)
	scrape := func() {
		f.expect("sde_LIB_fine_total 1", "!sde_LIB_slow", "!sde_twice", `sde_sdekit_unavailable{event="sde:::LIB::slow"} 1`)
	}
	scrape()
	var scrapes sync.WaitGroup
	for range 5 {
		scrapes.Go(scrape)
	}
	scrapes.Wait()
	if n := calls.Load(); n != 2 {
		t.Errorf("%d calls hang, want one for the event and one for the derived event", n)
	}
}

func TestOverflowedLabelsAreExported(t *testing.T) {
	f := newFixture(t)
	f.export("sde:::LIB::n")
	vec := f.CounterVec("n", []string{"id"}, sde.Limit(2))
	for i := range 5 {
		vec.With(fmt.Sprint(i)).Inc()
	}
	f.expect(`sde_LIB_n_total{id="1"} 1`, `sde_LIB_n_total{sde_overflow="true"} 3`, `sde_sdekit_misuse_total{cause="over-limit",event="n",library="LIB"} 3`)
}

func TestTopKeys(t *testing.T) {
	type key struct {
		Wait time.Duration
		n    int
	}
	f := newFixture(t)
	f.export("sde:::LIB::*", sdeprom.TopKeys(2))
	for _, instance := range []string{"alone", "shared", "shared"} {
		set := sde.NewCountingSet[key](f.Library, "s", sde.Label("key", instance))
		for n := range 21 {
			for range n {
				set.Insert(key{time.Second, n})
			}
		}
	}
	page := f.expect(`sde_LIB_s_keys{key="alone"} 20`,
		`sde_LIB_s_top{key="alone",sde_key="{1s 20}"} 20`, `sde_LIB_s_top{key="alone",sde_key="{1s 19}"} 19`,
		`sde_LIB_s_top{key="shared",sde_key="{1s 20}"} 40`, `sde_LIB_s_top{key="shared",sde_key="{1s 19}"} 38`)
	if n := strings.Count(page, "_top{"); n != 4 {
		t.Errorf("%d entries, want 4", n)
	}
}

func TestChosenEvents(t *testing.T) {
	f := newFixture(t)
	a, b, r := f.Counter("a"), f.Counter("b"), f.Recorder("r", sde.Unit("s"))
	c := f.export("sum=sde:::LIB::a + sde:::LIB::b, gap=sde:::LIB::a - sde:::LIB::b, ratio=sde:::LIB::a / sde:::LIB::b, sde:::LIB::r:CNT, perf::*, go:::/no:such")
	if err := c.Err(); !errors.Is(err, papi.ErrUnsupported) || !errors.Is(err, papi.ErrUnknownEvent) {
		t.Errorf("the error is %v", err)
	}
	f.expect("!sde_ratio", `sde_sdekit_unavailable{event="perf::*"} 1`)
	a.Add(1)
	b.Add(4)
	r.Record(2)
	f.expect("sde_sum_total 5", "sde_gap -3", "sde_ratio 0.25", "sde_LIB_r_cnt_total 1", "!sde_LIB_a")
}

func TestKernelEventIsCountedOrUnavailable(t *testing.T) {
	f := newFixture(t)
	if f.export("perf::task-clock").Err() != nil {
		f.expect(`sde_sdekit_unavailable{event="perf::task-clock"} 1`)
	} else if seconds := f.first("sde_perf_task_clock_seconds_total").GetCounter().GetValue(); seconds <= 0 {
		t.Errorf("it took %v s", seconds)
	}
}

func TestRegions(t *testing.T) {
	f := newFixture(t)
	rows, outer, inner := f.Counter("rows"), f.Region("outer"), f.Region("inner")
	f.export("sde:::LIB::*", sdeprom.Regions(f.expand("sde:::LIB::rows")))
	defer outer.Begin().End()
	for range 3 {
		visit := inner.Begin()
		rows.Add(2)
		time.Sleep(time.Millisecond)
		visit.End()
	}
	page := f.expect(`sde_region_visits_total{path="LIB::outer > LIB::inner"} 3`, `sde_region_unfinished{path="LIB::outer"} 1`,
		`sde_region_LIB_rows_total{path="LIB::outer > LIB::inner"} 6`)
	if !regexp.MustCompile(`\nsde_region_inclusive_seconds_total\{.*inner"\} \d\.\d`).MatchString(page) {
		t.Errorf("no time in:%s", page)
	}
}

func TestARefusedRegionEventCostsNoOther(t *testing.T) {
	f := newFixture(t)
	f.Gauge("depth")
	c := f.export("sde:::LIB::*", sdeprom.Regions(f.expand("sde:::LIB::depth, sde:::LIB::later")))
	if err := c.Err(); !errors.Is(err, papi.ErrScope) || errors.Is(err, papi.ErrUnknownEvent) {
		t.Errorf("the error is %v", err)
	}
	later := f.Counter("later", sde.Unit("By"))
	visit := f.Region("r").Begin()
	later.Add(3)
	visit.End()
	f.expect(`sde_region_visits_total{path="LIB::r"} 1`, `sde_region_LIB_later_bytes_total{path="LIB::r"} 3`,
		`sde_sdekit_unavailable{event="sde:::LIB::depth"} 1`)
}

func TestAStatisticOfALaterEventHasItsUnit(t *testing.T) {
	f := newFixture(t)
	f.export("sde:::LIB::wait:MAX")
	f.expect(`sde_sdekit_unavailable{event="sde:::LIB::wait:MAX"} 1`)
	f.Recorder("wait", sde.Unit("s")).Record(2)
	f.expect("sde_LIB_wait_max_seconds 2")
}

func TestAProductWithoutSpacesIsNoPattern(t *testing.T) {
	f := newFixture(t)
	f.Counter("a")
	if f.export("twice=2*sde:::LIB::a").Err() == nil {
		t.Error("it was taken for a pattern that matches nothing")
	}
}

func TestEveryRuntimeMetric(t *testing.T) {
	f := newFixture(t)
	f.export("go:::*")
	runtime.GC()
	if n := f.first("sde_go_sched_pauses_total_gc_seconds_count_total").GetCounter().GetValue(); n < 1 {
		t.Errorf("%v pauses", n)
	}
}
