//go:build !sdeoff

package exporttest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/sdekit/sdekit/exporter/sdeotel"
	"github.com/sdekit/sdekit/exporter/sdeprom"
	"github.com/sdekit/sdekit/internal/testenv"
	_ "github.com/sdekit/sdekit/papi/ebpf"
)

func TestEBPFEventsAreExported(t *testing.T) {
	const event = "ebpf:::syscalls{name=getppid}"
	collector, producer := sdeprom.NewCollector(sdeprom.Events(event)), sdeotel.NewProducer(sdeotel.Events(event))
	defer collector.Close()
	defer producer.Close()
	if err := collector.Err(); err != nil {
		testenv.Missing(t, "%v", err)
	}
	for range 100 {
		syscall.Getppid()
	}

	registry, page := prometheus.NewRegistry(), httptest.NewRecorder()
	registry.MustRegister(collector)
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	if !strings.Contains(page.Body.String(), "\nsde_ebpf_syscalls_name_getppid_total 100\n") {
		t.Errorf("the page is:\n%s", page.Body)
	}
	scopes, _ := producer.Produce(t.Context())
	for _, scope := range scopes {
		if sum, ok := scope.Metrics[0].Data.(metricdata.Sum[float64]); ok && scope.Scope.Name == "ebpf" && sum.DataPoints[0].Value == 100 {
			return
		}
	}
	t.Errorf("the export is %+v", scopes)
}
