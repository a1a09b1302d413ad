//go:build !sdeoff

package exporttest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/sdk/metric"

	"github.com/sdekit/sdekit/exporter/sdeotel"
)

const collectorConfig = `
receivers: {otlp: {protocols: {http: {endpoint: %q}}}}
exporters: {file: {path: received.json, flush_interval: 50ms}}
service:
  telemetry: {metrics: {level: none}}
  pipelines: {metrics: {receivers: [otlp], exporters: [file]}}
`

type otlpPoint struct {
	Attributes []struct {
		Key   string
		Value struct{ StringValue string }
	}
	AsDouble, Sum, Min, Max float64
	Count                   int `json:",string"`
	Scale                   int
	Positive                struct {
		Offset       int
		BucketCounts []string
	}
}

// received returns the points of the first export in a file, by scope and metric.
func received(path string) (points map[string][]otlpPoint, ok bool) {
	var export struct {
		ResourceMetrics []struct {
			ScopeMetrics []struct {
				Scope   struct{ Name string }
				Metrics []struct {
					Name                             string
					Sum, Gauge, ExponentialHistogram struct{ DataPoints []otlpPoint }
				}
			}
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	if json.NewDecoder(file).Decode(&export) != nil {
		return nil, false
	}
	points = map[string][]otlpPoint{}
	for _, scope := range export.ResourceMetrics[0].ScopeMetrics {
		for _, m := range scope.Metrics {
			points[scope.Scope.Name+" "+m.Name] = slices.Concat(m.Sum.DataPoints, m.Gauge.DataPoints, m.ExponentialHistogram.DataPoints)
		}
	}
	return points, true
}

func pushTo(t *testing.T, address string, producer metric.Producer) {
	exporter, err := otlpmetrichttp.New(t.Context(), otlpmetrichttp.WithEndpoint(address), otlpmetrichttp.WithInsecure())
	if err != nil {
		t.Fatal(err)
	}
	provider := metric.NewMeterProvider(metric.WithReader(metric.NewPeriodicReader(exporter, metric.WithProducer(producer))))
	own, err := provider.Meter("app").Float64Counter("own")
	if err != nil {
		t.Fatal(err)
	}
	own.Add(t.Context(), 9)
	if err := provider.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestCollectorReceives(t *testing.T) {
	s, address := openShop(t), freeAddress(t)
	folder := startServer(t, fmt.Sprintf(collectorConfig, address), "otelcol", "--config=file:config.yml")
	eventually(t, "the collector", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	pushTo(t, address, sdeotel.NewProducer(sdeotel.Events(s.events())))
	var points map[string][]otlpPoint
	eventually(t, "its file", func() (ok bool) {
		points, ok = received(filepath.Join(folder, "received.json"))
		return ok
	})

	shop := s.name + " " + s.name + "."
	for name, want := range map[string]float64{
		shop + "hits": hits, shop + "busy": 0.125, shop + "depth": -2.5, shop + "x.y": 1, shop + "x_y": 2, shop + "both": 3,
		shop + "命中:\"x\"\n\uFFFDff": 4, shop + "pool.InUse": 7, shop + "items.top": 1, "sdekit sdekit.unavailable": 1, "app own": 9,
	} {
		if got := points[name]; len(got) != 1 || got[0].AsDouble != want {
			t.Errorf("%q is %+v, want %v", name, got, want)
		}
	}
	var texts []string
	for _, p := range points[shop+"texts"] {
		texts = append(texts, p.Attributes[1].Value.StringValue)
	}
	if slices.Sort(texts); !slices.Equal(texts, slices.Sorted(maps.Values(awkward))) {
		t.Errorf("the attribute values are %q", texts)
	}

	wait := points[shop+"wait"][0]
	if wait.Count != len(s.waits) || wait.Sum != s.waitSum || wait.Min != s.waits[0] || wait.Max != slices.Max(s.waits) {
		t.Errorf("the histogram is %+v", wait)
	}
	total := 0
	for i, text := range wait.Positive.BucketCounts {
		count, _ := strconv.Atoi(text)
		total += count
		bound := math.Exp2(math.Ldexp(float64(wait.Positive.Offset+i+1), -wait.Scale))
		if want, _ := slices.BinarySearch(s.waits, math.Nextafter(bound, math.Inf(1))); total != want {
			t.Fatalf("the buckets have %d values up to %v, want %d", total, bound, want)
		}
	}
	if total != len(s.waits) {
		t.Errorf("the buckets have %d values, want %d", total, len(s.waits))
	}
}
