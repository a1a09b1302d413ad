package main

import (
	"fmt"
	"slices"
)

// Targets for costing the same as a peer: to within the noise of a run, to within 10% and to within 2%.
const (
	noDearer         = 0.95
	withinTenPercent = 0.91
	withinTwoPercent = 1 / 1.02
)

// A pair holds a row's targets with one goroutine and with two.
type pair [2]float64

// allRows lists every comparison. A target against the fastest peer is that
// target against each.
func allRows() []row {
	rows := slices.Concat(
		[]row{{
			name: "pull", about: "x++ on a variable that a running set counts", ours: pullCounter,
			peers: []peer{{"undeclared x++", plainVariable, noDearer}},
		}},
		counterRows("counter", "add 1 to a counter", counter),
		recordRows("record", "record a latency", recorder),
	)
	for _, s := range otherShapes {
		rows = append(rows, withOneAndTwo(func(int) row {
			return row{
				name: "record-" + s.name, about: "record " + s.about, ours: s.values.into(recorder),
				peers: []peer{{"VictoriaMetrics", s.values.into(victoriaHistogram), 1}},
			}
		})...)
	}
	return slices.Concat(rows,
		[]row{{
			name: "median-recorder", about: "read the median of a million recorded values", ours: recorderMedian,
			peers: []peer{{"PAPI", papiProgram("median", millionLatencies), 1000}},
		}, {
			name: "read-pull", about: "increment 8 variables and read them as pull events", ours: readPull,
			peers: []peer{{"PAPI", papiProgram("read", nil), 2}},
		}, {
			name: "memory-counter", about: "one of 10,000 counters, each used by 64 Ps", memory: true, ours: usedCounters,
			peers: []peer{{"budget", budget(1 << 10), 1}},
		}, {
			name: "memory-recorder", about: "one of 1,000 recorders, each given latencies by 64 Ps", memory: true, ours: latencies.into(usedRecorders),
			peers: []peer{{"budget", budget(128 << 10), 1}},
		}, {
			name: "memory-recorder-wide", about: "the same, with both signs over 40 octaves", memory: true, ours: wideAndSigned.into(usedRecorders),
			peers: []peer{{"budget", budget(128 << 10), 1}},
		}, {
			name: "memory-unused-counter", about: "one of 10,000 counters that nobody updates", memory: true, ours: unusedCounters,
			peers: []peer{{"Prometheus", unusedPrometheusCounters, 0}},
		}, {
			name: "memory-unused-recorder", about: "one of 1,000 recorders that nobody updates", memory: true, ours: unusedRecorders,
			peers: []peer{{"Prometheus", unusedPrometheusHistograms, 0}},
		}},
		withOneAndTwo(func(i int) row {
			target := pair{3, 8}[i]
			return row{
				name: "labels", about: "look up two labels, of 16 combinations, and add 1", ours: counterVec,
				peers: []peer{{"Prometheus", prometheusVec, target}, {"OpenTelemetry", otelAttributes, target}},
			}
		}),
		[]row{{
			name: "read-thread", about: "read a thread's CPU time and page faults", ours: readThread,
			peers: []peer{{"raw read(2)", rawGroupRead, withinTenPercent}},
		}, {
			name: "median-series", about: "read the exact median of a million values", ours: seriesMedian,
			peers: []peer{{"PAPI", papiProgram("median", millionLatencies), 5}},
		}, {
			name: "median-series-again", about: "add one more value and read it again", ours: seriesMedianAgain,
			peers: []peer{{"PAPI", papiProgram("median-again", millionLatencies), 100}},
		},
			countingSetRow(1000, 1),
			countingSetRow(50_000, 500),
			{
				name: "region-unwatched", about: "begin and end a region with nobody listening", ours: unwatchedRegion,
				peers: []peer{{"atomic add", atomicCounter, 4}},
			}},
		withOneAndTwo(func(int) row {
			return row{
				name: "region-watched", about: "a region around one increment, with its time and count totalled", ours: watchedRegion,
				peers: []peer{{"PAPI", papiProgram("region", nil), 15}},
			}
		}),
		withOneAndTwo(func(int) row {
			return row{
				name: "call-path", about: "count an event under its call path, 16 deep", ours: sampledCounter,
				peers: []peer{{"pprof.Profile", pprofProfile, 20}, {"runtime.Callers", runtimeCallers, 0}},
			}
		}),
		[]row{{
			name: "cpu-sampling-1kHz", about: "a fixed computation while CPU time is sampled at 1 kHz", ours: computeSampled,
			peers: []peer{{"unsampled", computeUnsampled, withinTwoPercent}},
		}, {
			name: "cpu-sampling-10kHz", about: "CPU time for each sample delivered, when asked for 10 kHz", ours: samplingInterval,
			peers: []peer{{"asked for", budget(1e9 / fastRate), withinTwoPercent}},
		}},
		traceRows(),
		scrapeRows(),
		profileRows(),
		storeRows(),
		paraverRows(),
		counterRows("counter-after", "add 1 to a counter whose listeners have left", counterAfterListeners),
		recordRows("record-after", "record a latency after the listeners have left", recorderAfterListeners),
		[]row{{
			name: "forkjoin", about: "Fibonacci of 20 on the demo's scheduler, a task per call", ours: forkJoinFibonacci,
			peers: []peer{{"goroutines", goroutineFibonacci, 2}},
		}},
	)
}

// withOneAndTwo makes a row for one goroutine and another for two. The argument
// of makeRow is an index for a pair.
func withOneAndTwo(makeRow func(i int) row) []row {
	rows := []row{makeRow(0), makeRow(1)}
	for i := range rows {
		rows[i].goroutines = i + 1
		rows[i].name += fmt.Sprintf("/%d", i+1)
	}
	return rows
}

func counterRows(name, about string, ours func(*trial)) []row {
	return withOneAndTwo(func(i int) row {
		target := pair{2.5, 5}[i]
		return row{name: name, about: about, ours: ours, peers: []peer{
			{"sync/atomic", atomicCounter, target},
			{"Prometheus", prometheusCounter, target},
			{"VictoriaMetrics", victoriaCounter, target},
			{"xsync", xsyncCounter, target},
			{"PAPI", papiProgram("counter", nil), target},
			{"OpenTelemetry", otelCounter, target},
		}}
	})
}

func recordRows(name, about string, ours func(*trial, data)) []row {
	return withOneAndTwo(func(i int) row {
		return row{name: name, about: about, ours: latencies.into(ours), peers: []peer{
			{"PAPI", papiProgram("record", latencies), 2},
			{"VictoriaMetrics", latencies.into(victoriaHistogram), pair{3, 5}[i]},
			{"Prometheus", latencies.into(prometheusHistogram), 0},
			{"OpenTelemetry", latencies.into(otelHistogram), 0},
		}}
	})
}

func countingSetRow(keys int, target float64) row {
	order := shuffledKeys(keys)
	papi := papiProgram("set", order)
	if keys > 10_000 {
		papi = firstRoundOnly(papi) // filling its set takes seconds
	}
	return row{
		name: fmt.Sprint("set-", keys), about: fmt.Sprintf("insert a known key in a counting set of %d", keys), ours: order.into(countingSet),
		peers: []peer{{"PAPI", papi, target}},
	}
}

// firstRoundOnly measures a contender once, and gives later rounds the same cost.
func firstRoundOnly(contender func(*trial)) func(*trial) {
	var cost float64
	return func(t *trial) {
		if cost == 0 {
			contender(t)
			cost = t.cost
		}
		t.cost = cost
	}
}
