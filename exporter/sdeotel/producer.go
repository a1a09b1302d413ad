// Package sdeotel hands events to OpenTelemetry, as metrics and as attributes of spans.
//
//	metric.NewPeriodicReader(exporter, metric.WithProducer(sdeotel.NewProducer()))
//
// The event sde:::cache::hits becomes the metric cache.hits in the scope cache.
// See docs/exporters.md for the mapping of names and the limits.
package sdeotel

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/sdekit/sdekit/exporter/internal/feed"
	"github.com/sdekit/sdekit/papi"
)

// A Producer is a [metric.Producer] of events, including those that are declared
// after it was made. A library's callback that panics or hangs costs its own
// series and no more. With delta temporality, each reader needs its own.
type Producer struct {
	feed        *feed.Feed
	temporality map[papi.Kind]metricdata.Temporality

	mu   sync.Mutex // keeps readings in order, for deltas
	sent history
}

// An Option changes what a [Producer] exports.
type Option func(*settings)

type settings struct {
	feed.Config
	temporality metric.TemporalitySelector
}

// Events exports these in place of "sde:::*": names as package papi takes them,
// derived events, and patterns with * over sde and go events.
func Events(events ...string) Option {
	return func(s *settings) { s.Events = append(s.Events, events...) }
}

// Regions also exports the visits and time of each path of nested regions, and
// its total of these events, as [papi.WatchRegions] counts them.
func Regions(events ...string) Option {
	return func(s *settings) { s.Regions, s.RegionEvents = true, append(s.RegionEvents, events...) }
}

// TopKeys sets how many of a CountingSet's most frequent keys are exported. The default is 10.
func TopKeys(n int) Option { return func(s *settings) { s.TopKeys = n } }

// Temporality chooses between cumulative values, the default, and deltas. The
// SDK does not apply its exporter's choice to a producer, so pass the exporter's
// Temporality method. It is asked about counters and about histograms.
func Temporality(selector metric.TemporalitySelector) Option {
	return func(s *settings) { s.temporality = selector }
}

// NewProducer returns a producer of every software-defined event, unless options
// choose others. Kernel events, derived ones and regions count from now.
func NewProducer(options ...Option) *Producer {
	s := settings{Config: feed.Config{TopKeys: feed.DefaultTopKeys}, temporality: metric.DefaultTemporalitySelector}
	for _, option := range options {
		option(&s)
	}
	s.Name = func(f *feed.Family) string { return feed.Join(f.Library, f.Name) }
	return &Producer{feed: feed.New(s.Config), temporality: map[papi.Kind]metricdata.Temporality{
		papi.Cumulative:   s.temporality(metric.InstrumentKindCounter),
		papi.Distribution: s.temporality(metric.InstrumentKindHistogram),
	}}
}

// Err says which of the chosen events cannot be counted, and why. The others are exported.
func (p *Producer) Err() error { return p.feed.Err() }

// Close stops counting the kernel events, derived events and regions that options chose.
func (p *Producer) Close() { p.feed.Close() }

// Produce implements [metric.Producer]. Its error is always nil, since any other
// would cancel the export of the application's own metrics too.
func (p *Producer) Produce(ctx context.Context) ([]metricdata.ScopeMetrics, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	families, now := p.feed.Read(ctx), time.Now()
	if families == nil {
		return nil, nil
	}
	var scopes []metricdata.ScopeMetrics
	positions, sent := map[string]int{}, history{}
	for _, f := range families {
		temporality := p.temporality[f.Kind]
		if temporality == metricdata.DeltaTemporality {
			sent.advance(p.sent, &f, now)
		}
		if len(f.Points) == 0 {
			continue
		}
		scope := scopeOf(&f)
		if _, ok := positions[scope.Name]; !ok {
			positions[scope.Name], scopes = len(scopes), append(scopes, metricdata.ScopeMetrics{Scope: scope})
		}
		metrics := &scopes[positions[scope.Name]].Metrics
		*metrics = append(*metrics, metricdata.Metrics{Name: f.Exported, Description: f.Help, Unit: f.Unit, Data: aggregation(&f, temporality, now)})
	}
	p.sent = sent
	return scopes, nil
}

func scopeOf(f *feed.Family) instrumentation.Scope {
	if f.Library == "" {
		return instrumentation.Scope{Name: "derived"}
	}
	return instrumentation.Scope{Name: f.Library}
}
