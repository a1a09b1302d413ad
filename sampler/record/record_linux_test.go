package record

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/command"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needPerf(t *testing.T) {
	if err := papi.Events("perf::cpu-clock")[0].Err; err != nil {
		testenv.Missing(t, "%v", err)
	}
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("Go keeps no frame pointers here")
	}
}

// build runs a command line in which OUT stands for the program to make.
func build(t *testing.T, line string) string {
	program := filepath.Join(t.TempDir(), "split")
	args := strings.Fields(strings.Replace(line, "OUT", program, 1))
	if output, err := exec.Command(testenv.Tool(t, args[0]), args[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// checkSplit takes a pattern for a path of FUNCTION:LINE, in which CALLER is three or one.
func checkSplit(t *testing.T, dir, pattern string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, "profile.pb.gz"))
	check(t, err)
	p, err := profile.ParseData(data)
	check(t, err)
	wanted := regexp.MustCompile(strings.Replace(pattern, "CALLER", "(three|one)", 1))
	sums := map[string]float64{}
	var all strings.Builder
	for _, s := range p.Sample {
		var path strings.Builder
		for _, location := range s.Location {
			for _, line := range location.Line {
				fmt.Fprintf(&path, "%s:%d ", line.Function.Name, line.Line)
			}
		}
		if s.Value[0] > 5e6 {
			fmt.Fprintln(&all, s.Value, &path)
		}
		if match := wanted.FindStringSubmatch(path.String()); match != nil && s.Label["process"] != nil {
			sums[match[1]] += float64(s.Value[0])
		}
	}
	both := sums["three"] + sums["one"]
	share := 100 * sums["three"] / both
	if t.Logf("three has %.2f%% of %.0f ms", share, both/1e6); math.Abs(share-75) > 3 || both < 0.2e9 {
		t.Errorf("want 75%% of 400 ms in:\n%s", &all)
	}
}

const (
	goBuild = "go build -buildvcs=false -o OUT "
	goPath  = `^main.spin:1[3-7] main.compute:20 main.CALLER:2[36] main.main.func1:\d+ $`
	events  = "perf::cpu-clock@4000Hz"
)

func TestPrograms(t *testing.T) {
	needPerf(t)
	for name, test := range map[string]struct{ build, path string }{
		"stripped Go":  {goBuild + "-ldflags=-s ./testdata/split", goPath},
		"Go as PIE":    {goBuild + "-buildmode=pie ./testdata/split", goPath},
		"C":            {"gcc -O2 -fno-omit-frame-pointer -o OUT testdata/split.c", `^spin:0 CALLER:0 main:0 `},
		"C with lines": {"gcc -O2 -g -fno-omit-frame-pointer -no-pie -o OUT testdata/split.c", `^spin:1[0-3] compute:16 CALLER:1[89] main:2[67] `},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "new", "folder")
			// The program is a descendant, and is gone before the profile is written.
			result, err := Command(exec.Command("sh", "-c", `"$0" && rm "$0" && exit 7`, build(t, test.build)), Options{Dir: dir, Events: events})
			check(t, err)
			if files, _ := os.ReadDir(dir); result.Status() != 7 || len(files) != 1 {
				t.Errorf("got status %d and %v", result.Status(), files)
			}
			checkSplit(t, dir, test.path)
		})
	}
}

func TestRunningProcess(t *testing.T) {
	needPerf(t)
	program, dir := exec.Command(build(t, goBuild+"./testdata/split")), t.TempDir()
	check(t, program.Start())
	_, err := Process(t.Context(), Options{Dir: dir, Events: events, PID: program.Process.Pid})
	check(t, errors.Join(err, program.Wait()))
	checkSplit(t, dir, goPath)
}

func TestFailureKeepsTheOldProfile(t *testing.T) {
	needPerf(t)
	dir := t.TempDir()
	old, ran := filepath.Join(dir, FileName), filepath.Join(dir, "ran")
	check(t, os.WriteFile(old, []byte("old"), 0o600))
	_, err := Command(exec.Command(filepath.Join(dir, "absent")), Options{Dir: dir})
	if _, ok := errors.AsType[*command.StartError](err); !ok {
		t.Errorf("a missing program gave %v", err)
	}
	for _, options := range []Options{{Dir: old}, {Dir: dir, Events: "sde:::cache::misses,no-such-event"}, {Dir: dir, Events: "perf::cycles@soon"}} {
		if _, err := Command(exec.Command("touch", ran), options); err == nil {
			t.Errorf("%+v gave no error", options)
		}
	}
	data, _ := os.ReadFile(old)
	if files, _ := os.ReadDir(dir); len(files) != 1 || string(data) != "old" {
		t.Errorf("the folder has %v, and the profile %q", files, data)
	}
}
