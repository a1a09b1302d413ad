package main

import (
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// simulate makes batches in which push costs that much more. The machine drifts
// between rounds, each process has its own luck, and some slices are held up.
func simulate(random *rand.Rand, batches int, cost, noise float64) overheadResult {
	r := overheadResult{subject: subjects[0]}
	for range batches {
		drift := make([]float64, roundsPerBatch)
		for round := range drift {
			drift[round] = 1 + random.Float64()
		}
		b := batch{}
		for _, v := range variants {
			luck := noise * random.NormFloat64()
			for _, speed := range drift {
				elapsed := 1e7 * speed * math.Exp(luck+noise*random.NormFloat64())
				if v.name == "push" {
					elapsed *= 1 + cost
				}
				if random.Float64() < noise {
					elapsed *= 5
				}
				b[v.name] = append(b[v.name], slice{Elapsed: time.Duration(elapsed), Tasks: 1})
			}
		}
		r.batches = append(r.batches, b)
	}
	return r
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	const studies, cost = 500, 0.03
	random, covered := rand.New(rand.NewPCG(1, 2)), 0
	for i := range studies {
		if e := simulate(random, minBatches+i%20, cost, 0.02).estimate("push"); e.low <= cost && cost <= e.high {
			covered++
		}
	}
	if share := float64(covered) / studies; share < 0.92 || share > 0.98 {
		t.Errorf("%v of the 95%% intervals hold the true cost", share)
	}
}

func TestAWideControlIsInconclusive(t *testing.T) {
	for noise, want := range map[float64]bool{0.001: false, 0.05: true} {
		var out strings.Builder
		simulate(rand.New(rand.NewPCG(3, 4)), 10, 0, noise).print(&out, 2)
		if strings.Contains(out.String(), "inconclusive") != want {
			t.Errorf("noise of %v gave:\n%s", noise, &out)
		}
	}
}

func TestOverheadCSV(t *testing.T) {
	path := filepath.Join(t.TempDir(), "overhead.csv")
	if err := writeOverheads(path, []overheadResult{simulate(rand.New(rand.NewPCG(5, 6)), 5, 0.25, 0)}); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	for _, want := range []string{"workload,variant,overhead,low,high\nforkjoin,control,0.000000,", "\nforkjoin,push,0.250000,0.250000,0.250000\n"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestListenersSeeEveryTask(t *testing.T) {
	if !forkjoin.Instrumented {
		t.Skip("the events are compiled out")
	}
	for _, listen := range []func(string) (listener, error){countTasks, readCounters, traceRegions} {
		for _, claimed := range []int{11, 12} {
			s, err := small().start(io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			l, err := listen(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			timed, err := l.time(s, sliced{
				task:   func(w *forkjoin.Worker) { w.Fork(10, func(*forkjoin.Worker, int) {}, nil) },
				result: func() (int, error) { return claimed, nil },
			})
			if err != nil || (timed.Reads > 0) != (l.polled != nil) {
				t.Errorf("the slice is %+v, %v", timed, err)
			}
			if err := l.check(timed.Tasks); (err == nil) != (claimed == 11) {
				t.Errorf("a claim of %d tasks for 11 gave %v", claimed, err)
			}
			s.Close()
		}
	}
}

func TestASavedChainContinues(t *testing.T) {
	l := workload{tasks: 1, kib: 1}
	saved, want := make(savedChain, savedCells+1024/cellBytes), newChain(l)
	for range 3 {
		c := saved.load(l)
		for _, c := range []*chain{c, want} {
			c.sweep(nil, 0)
			c.endStep()
		}
		saved.store(c, 1)
	}
	if got := saved.load(l); got.check() != nil || got.sourceSum != want.sourceSum {
		t.Errorf("the sum is %d, want %d; %v", got.sourceSum, want.sourceSum, got.check())
	}
}

func TestOverheadSaysWhatIsWrong(t *testing.T) {
	t.Setenv("PATH", "")
	for args, want := range map[string]string{
		"-workloads fib,fob":     "-workloads",
		"-workloads ,":           "-workloads",
		"-duration 0":            "-duration",
		"-serial 1ms":            "-serial",
		"-workers 0":             "-workers",
		"-source /":              "not in a clone",
		"-child other":           "no variant",
		"-workloads FIB,cg,fib,": "Go toolchain",
	} {
		var stderr strings.Builder
		status := execute(append([]string{"overhead", "-out", t.TempDir()}, strings.Fields(args)...), io.Discard, &stderr)
		if status != 1 || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s gave status %d and %q; want %q", args, status, &stderr, want)
		}
	}
}
