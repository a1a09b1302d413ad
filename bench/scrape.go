package main

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sdekit/sdekit/exporter/sdeprom"
)

const scrapedSeries = 10_000

// A page is scrapedSeries counters, as so many series in each family.
type page int

const labelledPage, plainPage page = 100, 1

var pageLabels = []string{"method", "shard"}

type exposition func(...sdeprom.Option) http.Handler

func inRegistry(options ...sdeprom.Option) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(sdeprom.NewCollector(options...))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func scrapeRows() []row {
	scrapeRow := func(name, about string, p page, serve exposition) row {
		ours := func(t *trial) http.Handler { return serve(p.declare(t)) }
		return row{name: name, about: about, ours: timeScrape(ours), peers: []peer{{"Prometheus", timeScrape(p.prometheus), 1}}}
	}
	rows := []row{
		scrapeRow("scrape", "serve 100 counters of 100 series each as text", labelledPage, sdeprom.Handler),
		scrapeRow("scrape-registry", "the same, as a collector in a registry", labelledPage, inRegistry),
		scrapeRow("scrape-plain", "serve 10,000 counters without labels as text", plainPage, sdeprom.Handler),
		scrapeRow("scrape-plain-registry", "the same, as a collector in a registry", plainPage, inRegistry),
	}
	return slices.Concat(rows,
		whileScraped("counter", "add 1 to a counter", counter),
		whileScraped("record", "record a latency", latencies.into(recorder)),
	)
}

// whileScraped tells apart what a scrape costs the event that it reads from the
// processor time that a large page takes from everyone.
func whileScraped(name, about string, producer func(*trial)) []row {
	rows := func(name, about string, serve func(*trial) http.Handler) []row {
		return withOneAndTwo(func(int) row {
			return row{
				name: name, about: about + " ten times a second", ours: amidScrapes(producer, serve, true),
				peers: []peer{{"not scraped", amidScrapes(producer, serve, false), 1 / 1.05}},
			}
		})
	}
	alone := func(*trial) http.Handler { return sdeprom.Handler(nextLibrary()) }
	onPage := func(t *trial) http.Handler { return sdeprom.Handler(labelledPage.declare(t), nextLibrary()) }
	return append(
		rows("scraped-"+name, about+", scraped by itself", alone),
		rows("scraped-page-"+name, about+", scraped with 10,000 other series", onPage)...)
}

// nextLibrary picks the events of the library that a trial makes next.
func nextLibrary() sdeprom.Option {
	return sdeprom.Events("sde:::bench" + strconv.Itoa(librariesMade+1) + "::*")
}

func (p page) each(visit func(name string, series [][]string)) {
	var series [][]string
	for i := range int(p) {
		series = append(series, []string{methods[i&3], strconv.Itoa(i)})
	}
	for i := range scrapedSeries / int(p) {
		visit("n"+strconv.Itoa(i), series)
	}
}

// declare returns an option that picks the page.
func (p page) declare(t *trial) sdeprom.Option {
	lib := t.library()
	p.each(func(name string, series [][]string) {
		if p == plainPage {
			lib.Counter(name).Add(7)
			return
		}
		vec := lib.CounterVec(name, pageLabels)
		for _, values := range series {
			vec.With(values...).Add(7)
		}
	})
	return sdeprom.Events(t.event("*"))
}

func (p page) prometheus(*trial) http.Handler {
	registry := prometheus.NewRegistry()
	p.each(func(name string, series [][]string) {
		options := prometheus.CounterOpts{Name: "sde_bench1_" + name + "_total", Help: "(sde:::bench1::" + name + ")"}
		if p == plainPage {
			c := prometheus.NewCounter(options)
			c.Add(7)
			registry.MustRegister(c)
			return
		}
		vec := prometheus.NewCounterVec(options, pageLabels)
		for _, values := range series {
			vec.WithLabelValues(values...).Add(7)
		}
		registry.MustRegister(vec)
	})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// scrape replaces body with the handler's page.
func scrape(handler http.Handler, body *bytes.Buffer) {
	body.Reset()
	handler.ServeHTTP(&httptest.ResponseRecorder{Body: body}, httptest.NewRequest(http.MethodGet, "/metrics", nil))
}

func timeScrape(declare func(*trial) http.Handler) func(*trial) {
	return func(t *trial) {
		handler, body := declare(t), new(bytes.Buffer)
		scrape(handler, body)
		t.loop(func(from, to int) {
			for range to - from {
				scrape(handler, body)
			}
		})
		t.expect(float64(bytes.Count(body.Bytes(), []byte(" 7\n"))), scrapedSeries)
	}
}

// amidScrapes times a producer over a whole number of the intervals between scrapes.
func amidScrapes(producer func(*trial), serve func(*trial) http.Handler, scraped bool) func(*trial) {
	const interval = 100 * time.Millisecond
	return func(t *trial) {
		t.window = (t.window + interval - 1).Truncate(interval)
		handler, body := serve(t), new(bytes.Buffer)
		scrape(handler, body)
		done := make(chan struct{})
		var scraper sync.WaitGroup
		scraper.Go(func() {
			for ticks := time.Tick(interval); scraped; scrape(handler, body) {
				select {
				case <-ticks:
				case <-done:
					return
				}
			}
		})
		stop := sync.OnceFunc(func() { close(done); scraper.Wait() })
		defer stop()
		producer(t)
		stop()
		scrape(handler, body)
		if !bytes.Contains(body.Bytes(), []byte("\nsde_"+t.libName+"_")) {
			t.must(errors.New("the producer's event is not on the page"))
		}
	}
}
