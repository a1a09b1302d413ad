//go:build amd64 || arm64

package sampler

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/papi"
)

func TestPMUSamplesThatTakeTurnsAreScaled(t *testing.T) {
	perftest.NeedEmulatedPMU(t)
	const planted = 400_000_000 // the emulator takes a cycle for each
	work := func() { perftest.Execute(planted) }
	for _, rivals := range []int{0, 13} {
		var r reading
		_, err := papi.Measure(papi.Process, func() {
			r = sample(t, work, Every("perf::cycles:u", 200_003))
		}, append(slices.Repeat([]string{"perf::cycles"}, rivals), "perf::task-clock")...)
		check(t, err)
		// On the emulator most periods of an event that takes turns give no sample, and are (unsampled).
		r.wantShare(t, "the total", r.sum(""), planted, 100)
		r.wantShare(t, "the loop among the samples", r.sum("loop "), r.sum("")-r.sum(`^\(unsampled\) $`), 100)
		if marked := strings.Contains(fmt.Sprint(r.Comments), "scaled"); marked != (rivals > 0) {
			t.Errorf("beside %d other events, the comments are %q", rivals, r.Comments)
		}
	}
}
