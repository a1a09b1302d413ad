//go:build !sdeoff

package sdeprom_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/exporter/sdeprom"
	"github.com/sdekit/sdekit/sde"
)

// TestMain makes runs repeatable; -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func get(handler http.Handler, accept, encoding string) *httptest.ResponseRecorder {
	response, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header = http.Header{"Accept": {accept}, "Accept-Encoding": {encoding}}
	handler.ServeHTTP(response, request)
	return response
}

// samples returns a page's lines in order, with the numbers spelt one way.
func samples(page string) (lines []string) {
	for line := range strings.Lines(page) {
		last := max(0, strings.LastIndexByte(line, ' '))
		if x, err := strconv.ParseFloat(strings.TrimSpace(line[last:]), 64); err == nil {
			line = fmt.Sprintln(line[:last], x)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func TestTheHandlerWritesWhatClientGolangDoes(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("\\\"\n\r {},=#n"))), rapid.Just("\xff"))
	rapid.Check(t, func(r *rapid.T) {
		f := newFixture(t)
		defer f.Close()
		help, unit := sde.Help(text.Draw(r, "help")), sde.Unit(rapid.SampledFrom([]string{"", "s"}).Draw(r, "unit"))
		counters, gauges := f.CounterVec("c", []string{"a", "b"}, help), f.GaugeVec("g", []string{"a"}, help)
		recorders := f.RecorderVec("r", []string{"z"}, unit)
		for range rapid.IntRange(0, 5).Draw(r, "series") {
			label, x := text.Draw(r, "label"), rapid.Float64().Draw(r, "x")
			counters.With(label, "x").Add(rapid.Int64Range(0, 1<<60).Draw(r, "n"))
			gauges.With(label).Set(x)
			recorders.With(label).Record(x)
		}
		f.export("sde:::LIB::*")
		ours, theirs := sdeprom.Handler(sdeprom.Events(f.expand("sde:::LIB::*"))), promhttp.HandlerFor(f.registry, promhttp.HandlerOpts{})
		for _, accept := range []string{"", strings.Replace(protobuf, "delimited", "text", 1)} {
			got, want := get(ours, accept, ""), get(theirs, accept, "")
			if !slices.Equal(samples(got.Body.String()), samples(want.Body.String())) {
				r.Fatalf("got:\n%s\nwant:\n%s", got.Body, want.Body)
			}
			if a, b := got.Header().Get("Content-Type"), want.Header().Get("Content-Type"); a != b {
				r.Fatalf("the type is %s, want %s", a, b)
			}
		}
	})
}

func TestCompressionIsAsAsked(t *testing.T) {
	f := newFixture(t)
	f.Counter("c").Inc()
	handler := sdeprom.Handler(sdeprom.Events(f.expand("sde:::LIB::*")))
	for encodings, want := range map[string]bool{
		"gzip": true, "br, GZip ,zstd": true, "gzip; q=0.05": true, "": false, "identity": false, "gzip;q=0.0, br": false, "notgzip": false,
	} {
		response := get(handler, "", encodings)
		page := response.Body.Bytes()
		if unzipped, err := gzip.NewReader(bytes.NewReader(page)); err == nil {
			if page, err = io.ReadAll(unzipped); err != nil || !want {
				t.Errorf("%q: compressed, with the error %v", encodings, err)
			}
		}
		if said := response.Header().Get("Content-Encoding") == "gzip"; said != want || !bytes.Contains(page, []byte("_c_total 1\n")) {
			t.Errorf("%q: got %v\n%s", encodings, response.Header(), page)
		}
	}
}

func BenchmarkHandler(b *testing.B) {
	lib := sde.NewLibrary("page")
	defer lib.Close()
	for i := range 100 {
		counters := lib.CounterVec(fmt.Sprint("n", i), []string{"method", "shard"})
		recorders := lib.RecorderVec("wait", []string{"shard"}, sde.Unit("s"))
		for j := range 100 {
			counters.With("GET", fmt.Sprint(j)).Add(int64(i * j))
			recorders.With(fmt.Sprint(i)).Record(float64(j) / 1000)
		}
	}
	for _, c := range []struct{ name, events, accept, encoding string }{
		{"counters", "n*", "", ""}, {"gzip", "n*", "", "gzip"}, {"protobuf", "n*", protobuf, "gzip"}, {"recorders", "wait", "", ""},
		{"changing", "n*", "", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			handler, body := sdeprom.Handler(sdeprom.Events("sde:::page::"+c.events)), new(bytes.Buffer)
			request := httptest.NewRequest(http.MethodGet, "/", nil)
			request.Header = http.Header{"Accept": {c.accept}, "Accept-Encoding": {c.encoding}}
			b.ReportAllocs()
			for b.Loop() {
				if c.name == "changing" { // a declaration ends what the last scrape kept
					other := sde.NewLibrary("other")
					other.Gauge("g")
					other.Close()
				}
				body.Reset()
				handler.ServeHTTP(&httptest.ResponseRecorder{Body: body}, request)
			}
			b.ReportMetric(float64(body.Len()), "B/page")
		})
	}
}

const protobuf = "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"
