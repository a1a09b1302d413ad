package efficiency_test

import (
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/efficiency"
	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/scaling"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/testenv"
)

func ofCorpus(t *testing.T, name string, options efficiency.Options) *efficiency.Result {
	t.Helper()
	r, err := load.Trace(trace.Window{}, testenv.Corpus(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	return analyze(t, r, options)
}

func analyze(t testing.TB, s trace.Stream, options efficiency.Options) *efficiency.Result {
	t.Helper()
	result, err := efficiency.Analyze(s, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %.10g, want %.10g", what, got, want)
	}
}

func epoch(ranks int) string { return "paraver/epoch/epoch_" + strconv.Itoa(ranks) + "proc.prv.gz" }

func TestAgreesWithClockTalk(t *testing.T) {
	type answer struct {
		file                                 string
		eager                                int64
		runtime, ideal, mean, most           float64 // microseconds
		loadBalance, serialisation, transfer float64
	}
	answers := []answer{
		{epoch(1), 0, 21898659.14, 21882362.82, 21882362.82, 21882362.82, 1, 1, .9993},
		{epoch(2), 0, 11528373.56, 11502013.63, 11456696.18, 11484151.34, .9976, .9984, .9977},
		{epoch(4), 0, 6082352.21, 6048004.00, 5921167.02, 5999910.80, .9869, .9920, .9944},
		{epoch(16), 0, 2339560.72, 2306554.20, 2226119.73, 2242981.13, .9925, .9724, .9859},
		{epoch(16), -1, 2339560.72, 2306613.53, 2226119.73, 2242981.13, .9925, .9724, .9859},
		{epoch(16), 256 << 10, 2339560.72, 2306548.13, 2226119.73, 2242981.13, .9925, .9724, .9859},
	}
	for _, a := range []answer{
		{"chain", 0, 689e3, 667e3, 358.25e3, 452e3, .7926, .6777, .9681},
		{"late-receiver", 0, 232e3, 222e3, 132e3, 142e3, .9296, .6396, .9569},
		{"drift", 0, 659e3, 637e3, 419.5e3, 637e3, .6586, 1, .9666},
	} {
		paraver, otf2 := a, a
		paraver.file, otf2.file = "paraver/planted-"+a.file+"/trace.prv", "otf2/planted-"+a.file+"/traces.otf2"
		answers = append(answers, paraver, otf2)
	}
	for _, want := range answers {
		t.Run(want.file, func(t *testing.T) {
			got := ofCorpus(t, want.file, efficiency.Options{EagerLimit: want.eager})
			near(t, "the run time", got.Length().Seconds()*1e6, want.runtime, 0.011)
			near(t, "the ideal time", got.Ideal.Seconds()*1e6, want.ideal, 0.011)
			near(t, "the mean useful time", got.MeanUseful.Seconds()*1e6, want.mean, 0.011)
			near(t, "the most useful time", got.MaxUseful.Seconds()*1e6, want.most, 0.011)
			near(t, "parallel efficiency", got.Parallel(), want.mean/want.runtime, 0.0001)
			near(t, "load balance", got.LoadBalance(), want.loadBalance, 0.0001)
			near(t, "serialisation", got.Serialisation(), want.serialisation, 0.0001)
			near(t, "transfer", got.Transfer(), want.transfer, 0.0001)
			if len(got.Notes) > 0 {
				t.Errorf("notes on a sound trace: %q", got.Notes)
			}
		})
	}
}

func corpusLines(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile(testenv.Corpus(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func numbers(t *testing.T, fields []string) (values []float64) {
	t.Helper()
	for _, field := range fields {
		x, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, x)
	}
	return values
}

func TestWindowsAgreeWithClockTalk(t *testing.T) {
	for _, c := range []struct {
		file, expected string
		window         time.Duration
		rootOfRanks    int
	}{
		{epoch(16), "paraver/epoch/expected-windows-16proc-250ms.dat", 250 * time.Millisecond, 4},
		{epoch(4), "paraver/epoch/expected-windows-4proc-500ms.dat", 500 * time.Millisecond, 2},
		{"paraver/planted-drift/trace.prv", "paraver/planted-drift/expected-windows-50ms.dat", 50 * time.Millisecond, 2},
		{"otf2/planted-drift/traces.otf2", "paraver/planted-drift/expected-windows-50ms.dat", 50 * time.Millisecond, 2},
	} {
		t.Run(c.file, func(t *testing.T) {
			got, lines := ofCorpus(t, c.file, efficiency.Options{Window: c.window, MinEvents: c.rootOfRanks}).Windows, corpusLines(t, c.expected)[1:]
			if len(got) != len(lines) {
				t.Fatalf("%d windows, want %d: %v", len(got), len(lines), got)
			}
			for i, w := range got {
				want, at := numbers(t, strings.Fields(lines[i])), " at "+w.End.String()
				near(t, "the end"+at, float64(w.End), want[0], 2)
				near(t, "the ideal time"+at, float64(w.Ideal), want[6], 2)
				if i > 0 { // ClockTalk leaves out the work before a rank's first call
					near(t, "the most useful time"+at, float64(w.MaxUseful), want[3], 2)
					near(t, "the mean useful time"+at, float64(w.MeanUseful), want[4], 2)
				}
			}
		})
	}
}

func TestScalingAgreesWithBasicAnalysis(t *testing.T) {
	rows := map[string][]string{}
	for _, line := range corpusLines(t, "paraver/epoch/modelfactors.csv") {
		fields := strings.Split(line, ";")
		rows[fields[0]] = fields[1:]
	}
	var runs []*efficiency.Result
	for _, ranks := range []int{16, 1, 4, 2} {
		runs = append(runs, ofCorpus(t, epoch(ranks), efficiency.Options{}))
	}
	weak := efficiency.Scale(runs, scaling.Weak)
	for i, got := range efficiency.Scale(runs, scaling.Strong) {
		want := func(row string) float64 { return numbers(t, rows[row])[[]int{0, 1, 2, 4}[i]] } // there is no trace of 8 ranks
		near(t, "ranks", float64(got.Locations), want("Number of processes"), 0)
		near(t, "computation scaling", 100*got.Computation, want("Computation scalability"), 1e-4)
		near(t, "global efficiency", 100*got.Global(), want("Global efficiency"), 1e-4)
		near(t, "speedup", got.Speedup, want("Speedup"), 1e-5)
		near(t, "weak computation scaling", weak[i].Computation, got.Computation*float64(got.Locations), 1e-9)
	}
}

func TestSkewedClocksStillGiveFactors(t *testing.T) {
	wantSound(t, ofCorpus(t, "otf2/eztrace-skewed/eztrace_log.otf2", efficiency.Options{Window: 50 * time.Millisecond}))
}
