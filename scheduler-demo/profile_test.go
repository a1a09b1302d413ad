package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

func TestProfileHasEverySteal(t *testing.T) {
	if !forkjoin.Instrumented {
		t.Skip("the scheduler's events are compiled out")
	}
	path := filepath.Join(t.TempDir(), "profile")
	counted, err := papi.Measure(papi.Process, func() {
		if _, err := withProfile(io.Discard, path, func() error { return run(io.Discard, small()) }); err != nil {
			t.Fatal(err)
		}
	}, "sde:::forkjoin::steals?")
	if err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	p, err := profile.ParseData(data)
	if err != nil || len(p.SampleType) != 2 || p.SampleType[0].Type != "perf::cpu-clock" {
		t.Fatalf("%v in %v", err, p)
	}
	var sampled int64
	for _, s := range p.Sample {
		if s.Label["worker"] != nil {
			sampled += s.Value[1]
		}
	}
	if want, _ := counted[0].Int(); sampled != want || want == 0 {
		t.Errorf("the profile has %d steals of %v", sampled, counted[0])
	}
}
