//go:build !sdeoff

package exporttest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/exporter/sdeprom"
	"github.com/sdekit/sdekit/internal/testenv"
)

const prometheusConfig = `
global: {scrape_interval: 1s}
scrape_configs:
  - {job_name: default, static_configs: [{targets: [%[1]q]}]}
  - {job_name: native, static_configs: [{targets: [%[1]q]}], scrape_native_histograms: true}
`

type sample struct {
	Metric map[string]string
	Value  [2]any
}

// query returns nothing until the server is ready.
func query(address, expression string) []sample {
	response, err := http.Get("http://" + address + "/api/v1/query?query=" + url.QueryEscape(expression))
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	var answer struct{ Data struct{ Result []sample } }
	_ = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Data.Result
}

func TestPrometheusScrapes(t *testing.T) {
	s, address := openShop(t), freeAddress(t)
	program := httptest.NewServer(sdeprom.Handler(sdeprom.Events(s.events())))
	t.Cleanup(program.Close)
	startServer(t, fmt.Sprintf(prometheusConfig, program.Listener.Addr()), "prometheus",
		"--config.file=config.yml", "--web.listen-address="+address, "--scrape.discovery-reload-interval=100ms")
	eventually(t, "both scrapes", func() bool { return len(query(address, "up == 1")) == 2 })

	ask := func(job, expression string) []sample {
		return query(address, strings.NewReplacer("SHOP", "sde_"+s.name, "JOB", "job="+strconv.Quote(job)).Replace(expression))
	}
	number := func(job, expression string) float64 {
		if found := ask(job, expression); len(found) == 1 {
			x, _ := strconv.ParseFloat(found[0].Value[1].(string), 64)
			return x
		}
		return math.NaN()
	}
	expect := func(job string, values map[string]float64) {
		for expression, want := range values {
			if got := number(job, expression); got != want {
				t.Errorf("%s scrape: %s is %v, want %v", job, expression, got, want)
			}
		}
	}
	for _, job := range []string{"default", "native"} {
		expect(job, map[string]float64{
			`SHOP_hits_total{JOB,sde_instance="one"}`: hits,
			`SHOP_busy_seconds_total{JOB}`:            0.125,
			`SHOP_depth{JOB}`:                         -2.5,
			`SHOP_x_y_total{JOB}`:                     1,
			`{__name__=~"SHOP_x_y_.+_total",JOB}`:     2,
			`SHOP_both_total{JOB}`:                    3,
			`SHOP_u547d_u4e2d_x_ff_total{JOB}`:        4,
			`SHOP_wait_seconds_count_value{JOB}`:      5,
			`SHOP_pool_in_use{JOB}`:                   7,
			`SHOP_items_top{JOB,key="tea"}`:           1,
			`sde_sdekit_unavailable{JOB}`:             1,
		})
		var texts []string
		for _, series := range ask(job, "SHOP_texts_total{JOB} == 1") {
			texts = append(texts, series.Metric["text"])
		}
		if slices.Sort(texts); !slices.Equal(texts, slices.Sorted(maps.Values(awkward))) {
			t.Errorf("%s scrape: the label values are %q", job, texts)
		}
	}
	count := float64(len(s.waits))
	atMost, _ := slices.BinarySearch(s.waits, math.Nextafter(0x1p-8, 1))
	expect("default", map[string]float64{
		"SHOP_wait_seconds_count{JOB}": count, "SHOP_wait_seconds_sum{JOB}": s.waitSum,
		`SHOP_wait_seconds_bucket{JOB,le="0.00390625"}`: float64(atMost),
	})
	expect("native", map[string]float64{"histogram_count(SHOP_wait_seconds{JOB})": count, "histogram_sum(SHOP_wait_seconds{JOB})": s.waitSum})

	for _, q := range []float64{0.01, 0.5, 0.9, 0.99, 0.999} {
		want := s.waits[int(q*count)]
		classic := number("default", fmt.Sprintf("histogram_quantile(%v, SHOP_wait_seconds_bucket{JOB})", q)) / want
		native := number("native", fmt.Sprintf("histogram_quantile(%v, SHOP_wait_seconds{JOB})", q)) / want
		t.Logf("quantile %v is off by %+.2f%% in the default scrape and %+.3f%% in the native one", q, 100*(classic-1), 100*(native-1))
		if !(classic > 0.5 && classic < 2 && math.Abs(native-1) < 0.02) {
			t.Errorf("quantile %v is too far off", q)
		}
	}
}

func TestPromtoolFindsNothing(t *testing.T) {
	s, page := openShop(t), httptest.NewRecorder()
	handler := sdeprom.Handler(sdeprom.Events(s.events(), "go:::/gc/heap/allocs:bytes", "twice=2 * sde:::"+s.name+"::hits"))
	handler.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if !strings.Contains(page.Body.String(), "\nsde_twice_total ") {
		t.Fatalf("the page is incomplete:\n%s", page.Body)
	}
	check := exec.Command(testenv.Tool(t, "promtool"), "check", "metrics")
	check.Stdin = page.Body
	if said, err := check.CombinedOutput(); err != nil || len(said) > 0 {
		t.Errorf("promtool: %v\n%s", err, said)
	}
}
