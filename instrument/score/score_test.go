package score

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/agent"
	"github.com/sdekit/sdekit/instrument/internal/rewrite"
	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/sde"
)

// Most visits to hot were past the limits on paths.
const totals = `{"seconds": 1.25, "complete": true,
"events": [
 {"event": "sde:::instrument::calls{function=\"p::(*T).hot\"}", "value": 990000},
 {"event": "sde:::instrument::calls{function=\"p::cold\"}", "value": 10000},
 {"event": "sde:::other::event", "value": null}],
"regions": [
 {"path": ["p::cold"], "visits": 10000, "exclusive": 0.5},
 {"path": ["p::cold", "p::(*T).hot"], "visits": 7, "exclusive": 0.25},
 {"path": ["p::cold", "(other)"], "visits": 5}]}`

func TestKnownScore(t *testing.T) {
	dir := t.TempDir()
	for _, process := range []string{"a", "b"} {
		if err := os.Mkdir(filepath.Join(dir, process), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, process, totalsFile), []byte(totals), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Read(dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if want := (Function{Name: "p::(*T).hot", Visits: 1980000, Exact: true, Timed: 14, Seconds: 0.5, Excluded: true}); s.Functions[0] != want {
		t.Errorf("got %+v, want %+v", s.Functions[0], want)
	}
	if math.Abs(s.Baseline-2)+math.Abs(s.All.Overhead-0.25)+math.Abs(s.Filtered.Overhead-0.0025) > 1e-9 || s.Incomplete {
		t.Errorf("got %+v", s)
	}
	var text bytes.Buffer
	if err := s.WriteFilter(&text); err != nil {
		t.Fatal(err)
	}
	if f, err := rewrite.ParseFilter(&text); err != nil || f.Keeps("p::(*T).hot") || !f.Keeps("p::cold") {
		t.Errorf("the filter is %+v, %v", f, err)
	}
	if s, err := Read(dir, Options{Baseline: time.Minute}); err != nil || s.Filtered != s.All {
		t.Errorf("a long run lost functions: %+v, %v", s, err)
	}
	if _, err := Read(t.TempDir(), Options{}); err == nil || !strings.Contains(err.Error(), "has no totals.json") {
		t.Errorf("an empty folder gave %v", err)
	}
}

func TestBaselineIsTheProgramsOwnCPUTime(t *testing.T) {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "perf::cpu-clock", Unit: "nanoseconds"}}}
	for _, stack := range []string{"runtime.memmove main.f", "sdekit/sde.Span.End main.f", "p._sdeAutoBegin p.g", "runtime.gcDrain", "(kernel)"} {
		sample := &profile.Sample{Value: []int64{1e8}}
		for name := range strings.FieldsSeq(stack) {
			f := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name}
			l := &profile.Location{ID: f.ID, Line: []profile.Line{{Function: f}}}
			p.Function, p.Location, sample.Location = append(p.Function, f), append(p.Location, l), append(sample.Location, l)
		}
		p.Sample = append(p.Sample, sample)
	}
	dir := t.TempDir()
	err := errors.Join(draft.Write(filepath.Join(dir, profileFile), p.Write), os.WriteFile(filepath.Join(dir, totalsFile), []byte(totals), 0o666))
	if err != nil {
		t.Fatal(err)
	}
	if s, err := Read(dir, Options{}); err != nil || s.Baseline != 0.1 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAgentsFilesAndDeepRecursion(t *testing.T) {
	if !rt.Enabled {
		t.Skip("regions are compiled out")
	}
	lib := sde.NewLibrary("p")
	defer lib.Close()
	r := lib.Region("descend")
	var descend func(int)
	descend = func(n int) {
		defer r.Begin().End()
		if n > 1 {
			descend(n - 1)
		}
	}
	for depth, exact := range map[int]bool{100: true, 1000: false} {
		dir := t.TempDir()
		t.Setenv("SDE_OUTPUT", dir)
		t.Setenv("SDE_EVENTS", "sde:::*")
		a := agent.Start()
		descend(depth)
		a.Stop()
		for _, name := range []string{totalsFile, regionsFile} {
			paths, _ := filepath.Glob(filepath.Join(dir, "*", name))
			if len(paths) != 1 {
				t.Fatalf("%s: found %q", name, paths)
			}
			s, err := Read(paths[0], Options{})
			if err != nil {
				t.Fatal(err)
			}
			if f := s.Functions[0]; f.Name != "p::descend" || f.Exact != exact || s.Incomplete == exact || exact != (f.Visits == int64(depth)) {
				t.Errorf("%s, %d deep: %+v", name, depth, s)
			}
		}
	}
}

func FuzzParseRun(f *testing.F) {
	f.Add([]byte(totals))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := parseRun(data)
		if err != nil {
			return
		}
		var s Score
		for name := range r.functions() {
			s.Functions = append(s.Functions, Function{Name: name, Excluded: fitsFilter(name) && strings.ToValidUTF8(name, "") == name})
		}
		var text bytes.Buffer
		if err := s.WriteFilter(&text); err != nil {
			t.Fatal(err)
		}
		if _, err := rewrite.ParseFilter(&text); err != nil {
			t.Fatal(err)
		}
	})
}
