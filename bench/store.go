package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/store"
)

const (
	combinedRuns, runNodes     = 7, 10_000
	storedRanks, rankContexts  = 100_000, 200
	mpiFunctions               = 12
	thicketTime, imbalanceTime = 35700 * time.Millisecond, time.Second // the first is as its authors state

	// scaleVariable multiplies the nodes of a run and the ranks of the store.
	scaleVariable = "SDEKIT_BENCH_SCALE"
)

func storeRows() (rows []row) {
	for _, job := range []struct {
		row
		run func(*trial) usage
	}{
		{row{name: "store-combine", about: "merge 7 runs of 10,000 nodes into a store", prepare: prepareRuns,
			peers: []peer{{"Thicket, as stated", budget(float64(thicketTime)), 100}}}, combineRuns},
		{row{name: "store-imbalance", about: "the imbalance of 12 functions over 100,000 ranks of 200 contexts", prepare: prepareRanks,
			peers: []peer{{"budget", budget(float64(imbalanceTime)), 1}}}, imbalanceOfRanks},
	} {
		job.ours = func(t *trial) { t.cost = float64(job.run(t).elapsed) }
		if rows = append(rows, job.row); runtime.GOOS == "linux" { // see peakBytes
			rows = append(rows, row{
				name: job.name + "-memory", about: "its peak memory", prepare: job.prepare, memory: true,
				ours:  func(t *trial) { t.cost = job.run(t).peakBytes() },
				peers: []peer{{"budget", budget(256 << 20), 0}},
			})
		}
	}
	return rows
}

func scaled(t *trial, size int) int {
	if t.window < fullWindow {
		return size / 100
	}
	scale, _ := strconv.Atoi(os.Getenv(scaleVariable))
	return size * max(scale, 1)
}

// prepareOnce has write make some inputs, and keeps the number that a command must find in them.
func prepareOnce(t *trial, name string, write func(path string) (answer float64)) {
	prepareCommands(t)
	path := filepath.Join(workFolder(), name)
	if _, err := os.Stat(path); err != nil {
		t.must(os.WriteFile(path+".answer", fmt.Append(nil, write(path)), 0o644))
	}
}

// expectAnswer checks the largest number in a column of CSV, and returns the number of rows.
func expectAnswer(t *trial, name string, output []byte, column int) int {
	text, err := os.ReadFile(filepath.Join(workFolder(), name+".answer"))
	t.must(err)
	want, err := strconv.ParseFloat(string(text), 64)
	t.must(err)
	rows, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	t.must(err)
	largest := 0.0
	for _, row := range rows[1:] {
		x, err := strconv.ParseFloat(row[column], 64)
		t.must(err)
		largest = max(largest, x)
	}
	t.expectNear(largest, want, 1e-9)
	return len(rows) - 1
}

// prepareRuns writes runs that share nine tenths of their nodes. The answer is their total.
func prepareRuns(t *trial) {
	prepareOnce(t, "runs", func(dir string) (total float64) {
		t.must(os.Mkdir(dir, 0o755))
		for run := range combinedRuns {
			random, paths := rand.New(rand.NewPCG(1, 1)), []string{"main"}
			var text []byte
			for n := 1; n <= scaled(t, runNodes); n++ {
				if n == scaled(t, runNodes)*9/10 {
					random = rand.New(rand.NewPCG(2, uint64(run)))
				}
				value := 1 + random.IntN(1000)*(run+1)
				paths = append(paths, fmt.Sprint(paths[random.IntN(n)], ";function", n%2000))
				text, total = fmt.Appendln(text, paths[n], value), total+float64(value)
			}
			t.must(os.WriteFile(filepath.Join(dir, fmt.Sprint("run", run, ".folded")), text, 0o644))
		}
		return total
	})
}

func combineRuns(t *trial) usage {
	t.must(os.RemoveAll(filepath.Join(workFolder(), "combined")))
	u := runCommand(t, sdectlPath(), "merge", "-o", "combined", "runs")
	expectAnswer(t, "runs", runCommand(t, sdectlPath(), "flat", "--format=csv", "combined").output, 2)
	return u
}

// prepareRanks merges one profile a rank, with a random time in every context. The answer is
// the imbalance of the function that a straggler spends long in.
func prepareRanks(t *trial) {
	prepareOnce(t, "ranks", func(dir string) float64 {
		tree := profile.NewTree()
		for i := range rankContexts {
			name := fmt.Sprint("function", i)
			if i >= rankContexts-mpiFunctions {
				name = fmt.Sprint("MPI_", i)
			}
			tree.Child(profile.Node(i/4), tree.Intern(profile.Frame{Name: name}))
		}
		const straggler, delay = 777, 50.0
		inputs, last := make([]string, scaled(t, storedRanks)), make([]float64, scaled(t, storedRanks))
		for rank := range inputs {
			inputs[rank] = strconv.Itoa(rank)
		}
		_, err := store.Merge(context.Background(), dir, inputs, store.MergeOptions{Open: func(name string) (profile.Source, error) {
			rank, err := strconv.Atoi(name)
			b, l, random := profile.NewBuilder(), profile.Nowhere, rand.New(rand.NewPCG(3, uint64(rank)))
			b.Tree, l.Rank, l.Host = tree, int64(rank), fmt.Sprint("node", rank/64)
			metric, location := b.AddMetric(profile.Metric{Name: "time", Unit: "s"}), b.AddLocation(l)
			b.Grow(metric, rankContexts)
			for n := range profile.Node(rankContexts) {
				if last[rank] = random.Float64(); rank == straggler && n == rankContexts-1 {
					last[rank] = delay
				}
				b.Add(metric, n+1, location, last[rank])
			}
			return b.Profile(), err
		}})
		t.must(err)
		sum := 0.0
		for _, x := range last {
			sum += x
		}
		return delay / (sum / float64(len(last)))
	})
}

func imbalanceOfRanks(t *trial) usage {
	u := runCommand(t, sdectlPath(), "imbalance", "--function", "MPI_*", "--format=csv", "ranks")
	t.expect(float64(expectAnswer(t, "ranks", u.output, 1)), mpiFunctions)
	return u
}
