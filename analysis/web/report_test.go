package web

import (
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

func TestADatabaseHasATimelineOnlyWithSamples(t *testing.T) {
	for name, want := range map[string]bool{"cpi": false, "lammps-openmp": false, "loops-cputime-t": true} {
		if got := hasTrace(testenv.Corpus(t, "hpctoolkit/"+name)); got != want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
