package main

import (
	"math"
	"math/rand/v2"
	"sync"
)

// tableLen is more values than a branch predictor can learn. Operation i takes
// element i%tableLen.
const tableLen = 1 << 16

// A data is a list of inputs, made on first use and the same in every run.
type data func() []float64

func (d data) table() *[tableLen]float64 { return (*[tableLen]float64)(d()) }

// into gives the data to a contender. Contenders are top-level functions because
// the compiler may not inline calls in a closure whose maker it has inlined.
func (d data) into(contender func(*trial, data)) func(*trial) {
	return func(t *trial) { contender(t, d) }
}

func generate(n int, next func(r *rand.Rand) float64) data {
	return sync.OnceValue(func() []float64 {
		r := rand.New(rand.NewPCG(1, 2))
		values := make([]float64, n)
		for i := range values {
			values[i] = next(r)
		}
		return values
	})
}

// latency is log-normal around a millisecond; 99% lie within 7.5 octaves.
func latency(r *rand.Rand) float64 { return 1e-3 * math.Exp(r.NormFloat64()) }

func fortyOctaves(r *rand.Rand) float64 { return math.Exp2(40*r.Float64() - 20) }

func coin(r *rand.Rand) float64 { return float64(r.IntN(2)) }

func sign(r *rand.Rand) float64 { return 2*coin(r) - 1 }

var (
	latencies        = generate(tableLen, latency)
	millionLatencies = generate(1_000_000, latency)
	wideAndSigned    = generate(tableLen, func(r *rand.Rand) float64 { return sign(r) * fortyOctaves(r) })
)

// otherShapes are the data on which a histogram's shortcuts tend to fail.
var otherShapes = []struct {
	name, about string
	values      data
}{
	{"constant", "the same value", generate(tableLen, func(*rand.Rand) float64 { return 0.25 })},
	{"whole", "whole numbers up to 1,000", generate(tableLen, func(r *rand.Rand) float64 { return float64(1 + r.IntN(1000)) })},
	{"zeros", "latencies, half of them 0", generate(tableLen, func(r *rand.Rand) float64 { return coin(r) * latency(r) })},
	{"signs", "values of both signs; VictoriaMetrics drops the negative", generate(tableLen, func(r *rand.Rand) float64 { return sign(r) * latency(r) })},
	{"wide", "values spread over 40 octaves", generate(tableLen, fortyOctaves)},
}

// shuffledKeys is a table in which each of 0 to n-1 occurs, in random order.
func shuffledKeys(n int) data {
	return sync.OnceValue(func() []float64 {
		keys := make([]float64, tableLen)
		for i, k := range rand.New(rand.NewPCG(1, 2)).Perm(tableLen) {
			keys[i] = float64(k % n)
		}
		return keys
	})
}
