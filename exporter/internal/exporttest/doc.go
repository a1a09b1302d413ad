// Package exporttest runs both exporters against the real Prometheus, promtool
// and OpenTelemetry Collector, which .ci/servers builds.
package exporttest
