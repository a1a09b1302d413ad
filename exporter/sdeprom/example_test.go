//go:build !sdeoff

package sdeprom_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/sdekit/sdekit/exporter/sdeprom"
	"github.com/sdekit/sdekit/sde"
)

func ExampleHandler() {
	mux := http.NewServeMux()
	mux.Handle("/metrics", sdeprom.Handler())

	lib := sde.NewLibrary("cache", sde.Label("cache", "users"))
	defer lib.Close()
	lib.Counter("hits", sde.Help("Lookups served from memory.")).Add(3)

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.Contains(line, "sde_cache_") {
			fmt.Print(line)
		}
	}
	// Output:
	// # HELP sde_cache_hits_total Lookups served from memory. (sde:::cache::hits)
	// # TYPE sde_cache_hits_total counter
	// sde_cache_hits_total{cache="users"} 3
}
