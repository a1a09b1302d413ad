package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/sdekit/sdekit/exporter/sdeotel"
	"github.com/sdekit/sdekit/exporter/sdeprom"
)

// exports say where the events go while the demo keeps running.
type exports struct {
	metricsPort string
	otlpURL     string
}

const pushInterval = 5 * time.Second

func (e *exports) addFlags(flags *flag.FlagSet) {
	flags.StringVar(&e.metricsPort, "metrics", "", "keep running, and serve /metrics on this `port` of 127.0.0.1")
	flags.StringVar(&e.otlpURL, "otlp", "", "keep running, and push OTLP to this `URL`, such as http://127.0.0.1:4318/v1/metrics")
}

// repeat does work again and again until ctx ends, and exports its events.
func (e exports) repeat(ctx context.Context, out io.Writer, work func() error) (err error) {
	if e.metricsPort != "" {
		server, err := serveMetrics(e.metricsPort)
		if err != nil {
			return fmt.Errorf("-metrics: %w", err)
		}
		defer server.Close()
		fmt.Fprintf(out, "Serving    http://%s/metrics until interrupted\n", server.Addr)
	}
	if e.otlpURL != "" {
		provider, failure := pushMetrics(ctx, e.otlpURL)
		if failure != nil {
			return fmt.Errorf("-otlp: %w", failure)
		}
		defer func() { err = errors.Join(err, provider.Shutdown(context.WithoutCancel(ctx))) }() // which pushes once more
		fmt.Fprintf(out, "Pushing    to %s every %v until interrupted\n", e.otlpURL, pushInterval)
	}
	for err == nil && ctx.Err() == nil {
		err = work()
	}
	return err
}

func serveMetrics(port string) (*http.Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", port))
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/metrics", sdeprom.Handler())
	server := &http.Server{Addr: listener.Addr().String(), Handler: mux, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it returns when closed
	return server, nil
}

func pushMetrics(ctx context.Context, endpoint string) (*metric.MeterProvider, error) {
	// Given a URL that it cannot use, the exporter would send to its default instead.
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https URL", endpoint)
	}
	exporter, err := otlpmetrichttp.New(ctx, otlpmetrichttp.WithEndpointURL(endpoint))
	if err != nil {
		return nil, err
	}
	producer := sdeotel.NewProducer(sdeotel.Temporality(exporter.Temporality))
	return metric.NewMeterProvider(
		metric.WithResource(resource.NewSchemaless(attribute.String("service.name", "scheduler-demo"))),
		metric.WithReader(metric.NewPeriodicReader(exporter, metric.WithProducer(producer), metric.WithInterval(pushInterval))),
	), nil
}
