//go:build !sdeoff

package papi_test

import (
	"errors"
	"strconv"
	"testing"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
)

func TestConcurrentRegionsGetTheirOwnKernelCounts(t *testing.T) {
	_, err := papi.Measure(papi.Thread, func() {}, "perf::page-faults")
	if errors.Is(err, papi.ErrNotPermitted) || errors.Is(err, papi.ErrUnsupported) {
		testenv.Missing(t, "%v", err)
	}
	lib, p := newLibrary(t)
	count := lib.Counter("count")
	w := watchRegions(t, p, []string{"perf::page-faults", p + "count"}, papi.RegionScope(papi.Thread))
	together(4, func(i int) {
		for range 2 {
			visit(lib.Region(strconv.Itoa(i)), func() {
				perftest.Fault(1000)
				visit(lib.Region("inner"), func() { perftest.Fault(1000 * (i + 1)); wander(count, i) })
			})
		}
	})
	for i := range 4 {
		// The runtime's own faults, as when a stack grows, come on top.
		wantWithin(t, w.path(strconv.Itoa(i)).Events, 1000, float64(2000*(i+2)))
		inner := w.path(strconv.Itoa(i), "inner").Events
		wantWithin(t, inner, 1000, float64(2000*(i+1)))
		wantInts(t, inner[1:], int64(12*i))
	}
}
