// Package sdeprom hands events to Prometheus.
//
//	prometheus.MustRegister(sdeprom.NewCollector())
//
// The event sde:::cache::hits becomes sde_cache_hits_total. See docs/exporters.md
// for the mapping of names and the limits.
package sdeprom

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sdekit/sdekit/exporter/internal/feed"
)

// A Collector is a [prometheus.Collector] of events, including those that are
// declared after it was made. A library's callback that panics or hangs costs
// its own series and no more.
type Collector struct {
	feed   *feed.Feed
	shapes atomic.Pointer[[]*shape] // of the last scrape
}

// An Option changes what a [Collector] exports.
type Option func(*settings)

type settings struct {
	feed.Config
	prefix string
}

// Events exports these in place of "sde:::*": names as package papi takes them,
// derived events, and patterns with * over sde and go events.
func Events(events ...string) Option {
	return func(s *settings) { s.Events = append(s.Events, events...) }
}

// Regions also exports the visits and time of each path of nested regions, and
// its total of these events, as papi.WatchRegions counts them.
func Regions(events ...string) Option {
	return func(s *settings) { s.Regions, s.RegionEvents = true, append(s.RegionEvents, events...) }
}

// TopKeys sets how many of a CountingSet's most frequent keys are exported. The default is 10.
func TopKeys(n int) Option { return func(s *settings) { s.TopKeys = n } }

// Prefix replaces "sde" at the start of every name. It may be empty, but a name
// that the application also uses fails the whole scrape.
func Prefix(prefix string) Option { return func(s *settings) { s.prefix = prefix } }

// NewCollector returns a collector of every software-defined event, unless
// options choose others. Kernel events, derived ones and regions count from now.
func NewCollector(options ...Option) *Collector {
	s := settings{Config: feed.Config{TopKeys: feed.DefaultTopKeys}, prefix: "sde"}
	for _, option := range options {
		option(&s)
	}
	s.Name = func(f *feed.Family) string { return metricName(s.prefix, f) }
	return &Collector{feed: feed.New(s.Config)}
}

// Err says which of the chosen events cannot be counted, and why. The others are exported.
func (c *Collector) Err() error { return c.feed.Err() }

// Close stops counting the kernel events, derived events and regions that options chose.
func (c *Collector) Close() { c.feed.Close() }

// Describe sends nothing, since events come and go: the collector is unchecked.
func (c *Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	for _, f := range c.read() {
		all := make([]series, len(f.points))
		for i := range all {
			all[i] = f.at(i)
			out <- &all[i]
		}
	}
}
