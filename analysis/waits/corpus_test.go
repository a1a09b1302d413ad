package waits_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/waits"
	"github.com/sdekit/sdekit/internal/testenv"
)

func analyzeCorpus(t *testing.T, name string) *waits.Result {
	t.Helper()
	s, err := load.Trace(trace.Window{}, testenv.Corpus(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	r, err := waits.Analyze(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// same compares seconds. Readers round each time to a nanosecond.
func same(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for _, cells := range []map[string]float64{got, want} {
		for name := range cells {
			if !(math.Abs(got[name]-want[name]) <= 10e-9) {
				t.Errorf("%s is %.9f, want %.9f", name, got[name], want[name])
			}
		}
	}
}

func TestAgreesWithScalasca(t *testing.T) {
	waited := map[string]string{
		"mpi_latesender": "late_sender", "mpi_latereceiver": "late_receiver", "mpi_barrier_wait": "wait_barrier", "mpi_wait_nxn": "wait_nxn",
		"critical_path": "critical_path",
	}
	delays := [waits.Kinds]string{"delay_latesender", "delay_latereceiver", "delay_barrier", "delay_n2n", "delay_other"}
	for _, name := range []string{"planted-chain", "planted-late-receiver", "planted-drift", "ping-pong"} {
		t.Run(name, func(t *testing.T) {
			cell := func(metric, path string, rank any) string {
				if metric == "critical_path" && name != "ping-pong" { // ranks tie
					rank = "any"
				}
				return fmt.Sprint(metric, " of ", path, " on ", rank)
			}
			r, got, want := analyzeCorpus(t, "otf2/"+name), map[string]float64{}, map[string]float64{}
			shape := r.Profile.Shape()
			add := func(metric string, p waits.Place, x float64) {
				got[cell(metric, profiletest.Path(shape.Tree, p.Node), shape.Locations[p.Location].Rank)] += x
			}
			for theirs, ours := range waited {
				for _, v := range r.Values(ours) {
					add(theirs, v.Place, v.Seconds)
				}
			}
			for _, c := range r.Causes {
				for k, metric := range delays {
					add(metric, c.Place, c.Short[k])
					add(metric+"_longterm", c.Place, c.Long[k])
				}
			}
			text, err := os.ReadFile(filepath.Join(testenv.Corpus(t, "otf2/"+name), "expected-scalasca.csv"))
			if err != nil {
				t.Fatal(err)
			}
			rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range rows {
				if waited[row[0]] != "" || strings.HasPrefix(row[0], "delay_") {
					x, _ := strconv.ParseFloat(row[3], 64)
					want[cell(row[0], strings.ReplaceAll(strings.TrimPrefix(row[1], name+".otf2/"), "/", ";"), row[2])] += x
				}
			}
			if same(t, got, want); len(r.Notes) > 0 {
				t.Error(r.Notes)
			}
		})
	}
}

func TestChainsMetricsThroughLoad(t *testing.T) {
	p, err := load.Profile(testenv.Corpus(t, "otf2/planted-chain"))
	if err != nil {
		t.Fatal(err)
	}
	imbalance, _ := profiletest.ByName(t, p, waits.CriticalImbalance)
	indirect, _ := profiletest.ByName(t, p, waits.Indirect)
	same(t, map[string]float64{"produce": imbalance["produce"], "solve": imbalance["solve"], "indirect": indirect["MPI_Recv"]},
		map[string]float64{"produce": 0.150, "solve": 0.150, "indirect": 0.200})
}

func TestParaverTwins(t *testing.T) {
	totals := func(r *waits.Result) map[string]float64 {
		sums := map[string]float64{}
		for _, m := range waits.Metrics() {
			for _, v := range r.Values(m.Name) {
				sums[m.Name] += v.Seconds
			}
		}
		delete(sums, waits.CriticalImbalance) // it depends on the functions, which Paraver does not tell apart
		return sums
	}
	for _, name := range []string{"planted-chain", "planted-late-receiver", "planted-drift"} {
		t.Run(name, func(t *testing.T) {
			same(t, totals(analyzeCorpus(t, "paraver/"+name+"/trace.prv")), totals(analyzeCorpus(t, "otf2/"+name)))
		})
	}
}
