//go:build !sdeoff

package tracer_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

func calls(d *trace.Definitions, sample *trace.Event, function string) bool {
	for f := int(sample.Size); f != 0; f = d.Frames[f].Caller {
		if strings.HasSuffix(d.Frames[f].Function, "."+function) {
			return true
		}
	}
	return false
}

//go:noinline
func miss(misses *sde.Counter) { misses.Add(3) }

func TestSamplesOfALibrarysEventFallInTheirRegions(t *testing.T) {
	lib := library(t)
	lookup, misses := lib.Region("lookup"), lib.Counter("misses")
	file := record(t, func() {
		for range 5 {
			span := lookup.Begin()
			time.Sleep(time.Millisecond)
			miss(misses)
			time.Sleep(time.Millisecond)
			span.End()
		}
	}, tracer.Samples(sampler.Every("sde:::lib::misses", 1)))
	var total float64
	read(t, whole, func(d *trace.Definitions, e *trace.Event, depth int) {
		if e.Kind == trace.Sample && depth == 1 && calls(d, e, "miss") && d.Metrics[e.Ref].Name == "sde:::lib::misses" {
			total += e.Float()
		}
	}, file)
	if total != 15 {
		t.Errorf("the samples in place weigh %v, want 15", total)
	}
	if _, err := tracer.Start(io.Discard, tracer.Samples()); err == nil {
		t.Error("samples of nothing are accepted")
	}
}

func TestSamplesOfAnEventThatTookTurnsAreScaled(t *testing.T) {
	defer func(real func(any) map[string]stacks.Missed) { stacks.MissedBy = real }(stacks.MissedBy)
	stacks.MissedBy = func(any) map[string]stacks.Missed {
		return map[string]stacks.Missed{"sde:::lib::misses": {Uncounted: 0.75}, "starved": {Uncounted: 1}, "whole": {}}
	}
	misses := library(t).Counter("misses")
	file := record(t, func() { miss(misses) }, tracer.Samples(sampler.Every("sde:::lib::misses", 1)))
	var got trace.Event
	notes := read(t, whole, func(_ *trace.Definitions, e *trace.Event, _ int) { got = *e }, file).Status().Notes
	all := strings.Join(notes, "\n")
	if got.Float() != 12 || got.Flags&trace.Inexact == 0 || len(notes) != 2 || !strings.Contains(all, "scaled by 4") || !strings.Contains(all, "starved was not sampled") {
		t.Errorf("a quarter weighs 3; got %v with flags %v and the notes %q", got.Float(), got.Flags, notes)
	}
}

//go:noinline
func spin() {
	for start := time.Now(); time.Since(start) < 200*time.Millisecond; {
		continue
	}
}

func TestSamplesOfCPUTimeFallInTheirRegion(t *testing.T) {
	if _, err := papi.Measure(papi.Process, func() {}, "perf::cpu-clock"); err != nil {
		testenv.Missing(t, "%v", err)
	}
	busy := library(t).Region("busy")
	file := record(t, func() {
		span := busy.Begin()
		time.Sleep(time.Millisecond)
		spin()
		time.Sleep(time.Millisecond)
		span.End()
		time.Sleep(60 * time.Millisecond)
	}, tracer.Samples(sampler.Rate("perf::cpu-clock", 1000)))
	inRegion, samples := false, map[bool]int{}
	read(t, whole, func(d *trace.Definitions, e *trace.Event, _ int) {
		if e.Kind != trace.Sample {
			inRegion = e.Kind == trace.Enter
		} else if calls(d, e, "spin") && d.Locations[e.Location].Kind == trace.Thread {
			samples[inRegion]++
		}
	}, file)
	if samples[true] == 0 || samples[false] > 0 {
		t.Errorf("%d samples are in the region and %d outside", samples[true], samples[false])
	}
}
