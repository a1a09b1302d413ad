package agent_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/agent"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/testenv"
)

type readings []struct {
	Event, Error, Scope string
	Value               *float64
}

// of returns -1 for an event that is missing or has no value.
func (all readings) of(event string) float64 {
	for _, r := range all {
		if r.Event == event && r.Value != nil {
			return *r.Value
		}
	}
	return -1
}

type totalsFile struct {
	Complete bool
	Events   readings
	Regions  []struct {
		Path   []string
		Visits int
		Events readings
	}
}

func readTotals(t *testing.T, dir string) (totals totalsFile) {
	t.Helper()
	if data, err := os.ReadFile(filepath.Join(dir, "totals.json")); err == nil {
		check(t, json.Unmarshal(data, &totals))
	}
	return totals
}

func folders(t *testing.T, output string, want int) []string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(output, "*"))
	if len(found) != want {
		t.Fatalf("want %d folders, got %q", want, found)
	}
	return found
}

var everything = []string{"SDE_EVENTS=sde:::cache::misses", "SDE_SAMPLE=sde:::cache::misses@1", "SDE_TRACE=1", "SDE_OUTPUT=out"}

func TestKnownCounts(t *testing.T) {
	needSDEs(t)
	dir := t.TempDir()
	h := startHost(t, dir, "SDE_SAMPLE=sde:::cache::misses@1\r", "SDE_TRACE= True\r",
		"SDE_EVENTS=sde:::cache::misses, sde:::cache::wait:SUM,per=sde:::cache::misses / sde:::cache::wait:CNT,"+
			"sde:::cache::depth,go:::/gc/cycles/forced:gc-cycles,sde:::*")
	h.do("chdir")
	h.do("work 1000")
	if said := h.finish(); said != "" {
		t.Error(said)
	}
	own := folders(t, filepath.Join(dir, "sde-output"), 1)[0]
	totals := readTotals(t, own)
	for event, want := range map[string]float64{
		"sde:::cache::misses": 3001, "sde:::cache::wait:SUM": 2000, "per": 3.001, "sde:::cache::depth": 7,
		"sde:::cache::requests{code=200}": 1000, "sde:::cache::wait:CNT": 1000, "sde:::cache::wait:MED": 2,
	} {
		if got := totals.Events.of(event); got != want {
			t.Errorf("%s is %v, want %v", event, got, want)
		}
	}
	if !totals.Complete || len(totals.Regions) != 1 || totals.Regions[0].Visits != 1000 {
		t.Fatalf("got %+v", totals)
	}
	for event, want := range map[string]float64{"sde:::cache::misses": 3000, "per": 3, "sde:::early::loads": 0, "go:::/gc/cycles/forced:gc-cycles": 0} {
		if got := totals.Regions[0].Events.of(event); got != want {
			t.Errorf("in the region %s is %v, want %v", event, got, want)
		}
	}
	for name, want := range map[string]int64{"profile.pb.gz": 3001, "regions.pb.gz": 3000} {
		if got := profileTotals(t, filepath.Join(own, name)); got["sde:::cache::misses"] != want {
			t.Errorf("%s has %v, want %d", name, got, want)
		}
	}
	if summary, status := traceCounts(t, own); summary.ByKind[trace.Enter] != 1000 || status.Notes != nil {
		t.Errorf("the trace has %+v, %+v", summary, status)
	}
	folders(t, own, 4)
}

func TestNoSettingsNoFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h := startHost(t, dir, "SDE_EVENTS=", "SDE_TRACE=0")
	if state := h.do("state"); !strings.HasPrefix(state, "observed=false") {
		t.Error(state)
	}
	if said := h.finish(); said != "" {
		t.Error(said)
	}
	folders(t, dir, 0)
}

func TestBadSettingsCostOnlyThemselves(t *testing.T) {
	needSDEs(t)
	dir := t.TempDir()
	h := startHost(t, dir, "SDE_OUTPUT=out", "SDE_TRACE=maybe\x1b",
		"SDE_EVENTS=sde:::cache::mises,sde:::cache::misses,sde:::cache::depth,sde:::cache::later?,sde:::none::*,sde:::*:P99,no-such-event",
		"SDE_SAMPLE=sde:::cache::wait@soon,sde:::cache::misses,sde:::cache::misses@5,sde:::cache::depth")
	h.do("work 10")
	h.do("close")
	said := h.finish()
	faults := []string{"maybe", "sde:::cache::mises", "sde:::none::*", "sde:::*:P99", "no-such-event", "@soon", "named twice"}
	for _, fault := range faults {
		if strings.Count(said, fault) != 1 {
			t.Errorf("want %q once in:\n%s", fault, said)
		}
	}
	if strings.Count(said, "\n") != len(faults) || strings.Contains(said, "\x1b") {
		t.Errorf("got:\n%s", said)
	}
	own := folders(t, filepath.Join(dir, "out"), 1)[0]
	totals, sampled := readTotals(t, own), profileTotals(t, filepath.Join(own, "profile.pb.gz"))
	if totals.Events.of("sde:::cache::misses") != 31 || totals.Events.of("sde:::cache::mises") != -1 || sampled["sde:::cache::misses"] != 31 {
		t.Errorf("got %+v and %v", totals, sampled)
	}
}

func TestOutputThatIsAFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "out"), nil, 0o600))
	h := startHost(t, dir, everything...)
	h.do("work 1")
	if said := h.finish(); strings.Count(said, "\n") != 1 || !strings.Contains(said, "SDE_OUTPUT") {
		t.Error(said)
	}
}

func TestKilledHostLeavesReadableFiles(t *testing.T) {
	needSDEs(t)
	dir := t.TempDir()
	h := startHost(t, dir, everything...)
	h.do("work 500")
	own := folders(t, filepath.Join(dir, "out"), 1)[0]
	upToDate := func() bool {
		if readTotals(t, own).Events.of("sde:::cache::misses") != 1501 || profileTotals(t, filepath.Join(own, "profile.pb.gz"))["sde:::cache::misses"] != 1501 {
			return false
		}
		summary, _ := traceCounts(t, own)
		return summary.ByKind[trace.Enter] == 500
	}
	eventually(t, "a refresh", upToDate)
	check(t, h.Process.Kill())
	_ = h.Wait()
	if _, status := traceCounts(t, own); !upToDate() || !status.Incomplete || readTotals(t, own).Complete {
		t.Error("the files must be whole, and say that the run is not")
	}
}

func TestProcessesShareAnOutput(t *testing.T) {
	needSDEs(t)
	dir := t.TempDir()
	first, second := startHost(t, dir, everything...), startHost(t, dir, everything...)
	first.do("work 1")
	second.do("work 2")
	first.finish()
	second.finish()
	var got []float64
	for _, own := range folders(t, filepath.Join(dir, "out"), 2) {
		got = append(got, readTotals(t, own).Events.of("sde:::cache::misses"))
	}
	if slices.Sort(got); !slices.Equal(got, []float64{4, 7}) {
		t.Errorf("got %v", got)
	}
}

// A second run of one process has the host name, rank and id of the first, as containers may.
func TestSameIdentityTwice(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("SDE_OUTPUT", dir)
	t.Setenv("SDE_TRACE", "1")
	t.Setenv("SDE_RANK", "3")
	for range 2 {
		a := agent.Start()
		if agent.Start() != a {
			t.Error("two agents run at once")
		}
		a.Stop()
		a.Stop()
	}
	(*agent.Agent)(nil).Stop()
	for _, own := range folders(t, dir, 2) {
		if _, status := traceCounts(t, own); status.Notes != nil || !strings.Contains(own, "-rank3-") {
			t.Errorf("%s: %+v", own, status)
		}
	}
}

func TestStopDespiteAHangingCallback(t *testing.T) {
	needSDEs(t)
	dir := t.TempDir()
	h := startHost(t, dir, "SDE_OUTPUT=.", "SDE_EVENTS=sde:::cache::slow,sde:::cache::misses,sde:::*")
	h.do("work 1")
	h.do("hang")
	began := time.Now()
	h.do("stop")
	totals := readTotals(t, folders(t, dir, 1)[0])
	if took := time.Since(began); took > 5*time.Second || !totals.Complete || totals.Events.of("sde:::cache::slow") != -1 || totals.Events.of("sde:::cache::misses") != 4 {
		t.Errorf("after %v: %+v", took, totals)
	}
	if state := h.do("state"); !strings.HasPrefix(state, "observed=false") {
		t.Error(state)
	}
}

func TestLinksNoHTTP(t *testing.T) {
	t.Parallel()
	packages, err := exec.Command(testenv.Tool(t, "go"), "list", "-deps", ".").Output()
	check(t, err)
	if slices.Contains(strings.Fields(string(packages)), "net/http") {
		t.Error("the agent links net/http")
	}
}

func BenchmarkIdleAgent(b *testing.B) {
	for b.Loop() {
		agent.Start().Stop()
	}
}
