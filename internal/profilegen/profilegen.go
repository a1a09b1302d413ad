// Package profilegen makes large profiles like those of a busy service, for benchmarks and tests.
package profilegen

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/google/pprof/profile"
)

const (
	functions    = 2000
	callSites    = 4 // of each function
	period       = 10_000_000
	deepest      = 24
	inlinedShare = 0.15
)

// A site is a call in the generated program.
type site struct {
	location *profile.Location
	callee   int
}

// CPU returns a CPU profile with that many stacks, 8 to 24 calls deep, in no order. All seeds
// give runs of one program of 2,000 functions, with inlining, recursion and popular callees.
// A function calls one callee far more often than the others, so stacks share their outer calls.
func CPU(stacks int, seed uint64) *profile.Profile {
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
		PeriodType: &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}, Period: period,
		Mapping: []*profile.Mapping{{
			ID: 1, Start: 0x400000, Limit: 0x4000000, File: "service",
			HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
		}},
	}
	program := addProgram(p)
	random := rand.New(rand.NewPCG(seed, 1))
	for range stacks {
		stack, function := make([]*profile.Location, deepest/3+random.IntN(2*deepest/3+1)), 0
		for i := range slices.Backward(stack) {
			s := program[function][0]
			if random.Float64() < 0.25 {
				s = program[function][1+random.IntN(callSites-1)]
			}
			stack[i], function = s.location, s.callee
		}
		count := 1 + int64(random.ExpFloat64()*2)
		p.Sample = append(p.Sample, &profile.Sample{Location: stack, Value: []int64{count, count * period}})
	}
	return p
}

func addProgram(p *profile.Profile) [][callSites]site {
	random := rand.New(rand.NewPCG(0, 0))
	for i := range functions {
		name := fmt.Sprintf("example.com/service/pkg%d.(*Type%d).Method%d", i/50, i/10%5, i%10)
		if i == 0 {
			name = "main.main"
		}
		p.Function = append(p.Function, &profile.Function{
			ID: uint64(i + 1), Name: name, SystemName: name,
			Filename: fmt.Sprintf("/src/service/pkg%d/type%d.go", i/50, i/10%5), StartLine: int64(10 + i%10*40),
		})
	}
	popular := func() int { x := random.Float64(); return 1 + int(x*x*(functions-1)) }
	program := make([][callSites]site, functions)
	for i, caller := range p.Function {
		for j := range callSites {
			id := uint64(len(p.Location) + 1)
			l := &profile.Location{ID: id, Mapping: p.Mapping[0], Address: p.Mapping[0].Start + 64*id}
			if random.Float64() < inlinedShare {
				inlined := p.Function[popular()]
				l.Line = append(l.Line, profile.Line{Function: inlined, Line: inlined.StartLine + 1})
			}
			l.Line = append(l.Line, profile.Line{Function: caller, Line: caller.StartLine + int64(2+7*j)})
			p.Location, program[i][j] = append(p.Location, l), site{l, popular()}
		}
	}
	return program
}
