package pprof_test

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	runtimepprof "runtime/pprof"
	"strconv"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/pprof"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/profilegen"
	"github.com/sdekit/sdekit/internal/testenv"
)

// flat returns the self and total values by function. The empty name has the whole.
func flat(p *profile.Profile, metric string) map[string][2]float64 {
	v := must(profile.Flat(p, must(p.Shape().Measure(metric)), nil))
	rows := map[string][2]float64{"": {v.Total[0], v.Total[0]}}
	for n := profile.Node(1); int(n) < v.Tree.Len(); n++ {
		if v.Has(n) {
			rows[v.Tree.Frame(n).Name] = [2]float64{v.Self[n], v.Total[n]}
		}
	}
	return rows
}

var kept [][]byte

// work recurses, allocates, and holds a lock while it computes.
func work(lock *sync.Mutex, depth int) {
	if depth > 0 {
		work(lock, depth-1)
	}
	lock.Lock()
	defer lock.Unlock()
	kept = append(kept[:len(kept)%64], make([]byte, 1<<17))
	sha256.Sum256(kept[0])
	runtime.Gosched()
}

func realProfiles(t *testing.T) (cpu, heap, mutex []byte) {
	defer runtime.SetMutexProfileFraction(runtime.SetMutexProfileFraction(1))
	var out [3]bytes.Buffer
	if err := runtimepprof.StartCPUProfile(&out[0]); err != nil {
		t.Skip(err)
	}
	var lock sync.Mutex
	for start, rounds := time.Now(), 0; time.Since(start) < 300*time.Millisecond || rounds < 60; rounds++ {
		var workers sync.WaitGroup
		for depth := range 4 {
			workers.Go(func() { work(&lock, depth) })
		}
		workers.Wait()
	}
	runtimepprof.StopCPUProfile()
	runtime.GC()
	must(0, runtimepprof.Lookup("heap").WriteTo(&out[1], 0))
	must(0, runtimepprof.Lookup("mutex").WriteTo(&out[2], 0))
	return out[0].Bytes(), out[1].Bytes(), out[2].Bytes()
}

var topRow = regexp.MustCompile(`(?m)^ *(-?\d+)\w* +\S+% +\S+% +(-?\d+)\w* +\S+% +(.*?)(?: \((?:partial-)?inline\))?$`)

func TestAgreesWithGoToolPprof(t *testing.T) {
	goTool := testenv.Tool(t, "go")
	cpu, heap, mutex := realProfiles(t)
	var rewritten bytes.Buffer
	must(0, pprof.Write(&rewritten, must(pprof.Options{Lines: true}.Read(bytes.NewReader(cpu)))))
	for _, c := range []struct {
		name, unit   string
		ours, theirs []byte
	}{
		{"cpu", "ns", cpu, cpu},
		{"heap", "B", heap, heap},
		{"mutex", "ns", mutex, mutex},
		{"rewritten", "ns", cpu, rewritten.Bytes()},
		{"generated", "ns", plain(profilegen.CPU(3000, 0)), plain(profilegen.CPU(3000, 0))},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		must(0, os.WriteFile(path, c.theirs, 0o644))
		out, err := exec.Command(goTool, "tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", "-unit="+c.unit, path).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		got, rows := flat(must(pprof.Read(bytes.NewReader(c.ours))), ""), topRow.FindAllStringSubmatch(string(out), -1)
		if len(rows) == 0 || len(rows) != len(got)-1 {
			t.Errorf("%s: pprof has %d functions and we have %d", c.name, len(rows), len(got)-1)
		}
		scale := map[string]float64{"ns": 1e9, "B": 1}[c.unit]
		for _, row := range rows {
			for i, x := range got[row[3]] {
				if math.Abs(x*scale-must(strconv.ParseFloat(row[1+i], 64))) > 0.5 {
					t.Errorf("%s: we have %v for %s", c.name, got[row[3]], row[0])
				}
			}
		}
	}
}

func TestRoundTrip(t *testing.T) {
	check := func(t rapid.TB, p *profile.Profile) {
		var file bytes.Buffer
		must(0, pprof.Write(&file, p))
		again := must(pprof.Options{Lines: true}.Read(&file))
		want, _ := profiletest.Cells(t, p)
		if got, _ := profiletest.Cells(t, again); !maps.Equal(got, want) || again.Shape().Default != p.Shape().Default {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) { check(t, profiletest.Draw(t)) })

	b := profile.NewBuilder()
	function := b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "f", File: "a.c"}))
	line := b.Tree.Child(function, b.Tree.Intern(profile.Frame{Name: "b.h:7", File: "b.h", Line: 7, Kind: profile.Line}))
	everywhere := b.AddLocation(profile.Location{Host: "h", Name: "io", Rank: 0, Thread: 1, GPUContext: 2, Stream: 3})
	b.Add(b.AddMetric(profile.Metric{Name: "energy", Unit: "J"}), line, everywhere, -0.25)
	b.Add(b.AddMetric(profile.Metric{Name: "ages", Unit: "s"}), profile.Root, b.AddLocation(profile.Nowhere), 1e11)
	check(t, b.Profile())
}
