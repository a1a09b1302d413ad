package hpctoolkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/testenv"
)

func TestCorpus(t *testing.T) {
	for _, c := range []struct {
		name                         string
		contexts, metrics, locations int
		metric                       string
		totals                       map[string]float64
	}{
		{"small", 13, 1, 1, "CPUTIME", map[string]float64{"": 1.210259}},
		{"cpi", 205, 1, 16, "CPUTIME", map[string]float64{"": 0.325975, "main thread": 0.28182, "application thread": 0.044155}},
		{"lammps-openmp", 1908, 1, 24, "REALTIME", map[string]float64{
			"": 1641.3077, "main thread": 273.465474, "application thread": 1367.842224, "MPI_Send": 14.607911, "MPI_Sendrecv": 0.175552,
		}},
		{"loops-cputime-t", 118, 1, 4, "CPUTIME", map[string]float64{"": 3.973308}},
		{"loops-perf", 120, 2, 4, "perf::task-clock", map[string]float64{"": 3.6}},
		{"loops-perf", 120, 2, 4, "perf::cpu-clock", map[string]float64{"": 3.95}},
		{"loops-cuda-nvidia-t", 18, 53, 2, "GPUOP", map[string]float64{"": 0.029794428}},
		{"recursion-cuda-nvidiapc-t", 58, 81, 2, "GKER:FGP_MAX_ACUMU", map[string]float64{"": 6400}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := testenv.Corpus(t, "hpctoolkit/"+c.name)
			p, err := Read(dir)
			if err != nil {
				t.Fatal(err)
			}
			if s := p.Shape(); len(s.Metrics) != c.metrics || len(s.Locations) != c.locations {
				t.Errorf("%d metrics and %d locations, want %d and %d", len(s.Metrics), len(s.Locations), c.metrics, c.locations)
			}
			_, totals := profiletest.ByName(t, p, c.metric)
			for name, want := range c.totals {
				profiletest.Near(t, "the total of "+name, totals[name], want, 8)
			}
			if c.name == "cpi" {
				if path := profiletest.HotPath(t, p); path != "main thread;main;cpi.c:52" {
					t.Errorf("the hot path is %s", path)
				}
			}
			checkContexts(t, dir, c.contexts, p.Shape().Tree)
		})
	}
}

// checkContexts shows that a tree has fewer nodes than the database has contexts
// only where several have the same path of names.
func checkContexts(t *testing.T, dir string, want int, tree *profile.Tree) {
	whole, err := os.ReadFile(filepath.Join(dir, "meta.db"))
	if err != nil {
		t.Fatal(err)
	}
	m, err := readMeta(whole, profile.NewBuilder())
	if err != nil {
		t.Fatal(err)
	}
	if got := len(m.contexts) - 1; got != want {
		t.Errorf("%d contexts, want %d", got, want)
	}
	paths, distinct := make([]string, len(m.contexts)), map[string]bool{}
	for i, c := range m.contexts {
		paths[i] = paths[c.parent] + ";" + m.tree.Frame(c.node).Name
		distinct[paths[i]] = true
	}
	t.Logf("%d contexts make %d nodes", want, tree.Len()-1)
	if len(distinct) != tree.Len() {
		t.Errorf("%d nodes for %d paths", tree.Len(), len(distinct))
	}
}
