//go:build !sdeoff

package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/sdetrace"
	"github.com/sdekit/sdekit/analysis/trace"
)

func TestTraceHasTasksIdleSpellsAndSteals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "demo.sdetrace")
	o := options{setup: setup{workload: workload{chains: 2, forks: 10, tasks: 20, kib: 64}, workers: 2, queueLen: 4, topology: "2"}}
	if err := traced(path, func() error { return run(io.Discard, o) }); err != nil {
		t.Fatal(err)
	}
	r, err := sdetrace.Open(trace.Window{}, path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defs, visits := r.Definitions(), map[string]int{}
	err = trace.Verify(r, func(e *trace.Event, _ int) {
		if e.Kind == trace.Leave && e.Flags == 0 && strings.HasPrefix(defs.Locations[e.Location].Name, "worker ") {
			visits[defs.Regions[e.Ref].Name]++
		}
	})
	// Besides the forks' tasks there is the first one, and one to begin each chain.
	if err != nil || visits["task"] != 2*10*20+1+2 || visits["join"] < 2*10 || visits["idle"] < 2 || visits["shared_steal"] == 0 {
		t.Errorf("the workers' regions are %v; %v", visits, err)
	}
}
