//go:build !sdeoff

package papi_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestReportPutsParentsFirstAndThenTheLongest(t *testing.T) {
	lib, p := newLibrary(t)
	w := watchRegions(t, p, nil)
	nothing := func() {}
	visit(lib.Region("a"), func() { visit(lib.Region("in-a"), nothing) })
	longer := time.Duration(2e9*w.path("a").Inclusive) + time.Millisecond
	visit(lib.Region("b"), func() { visit(lib.Region("in-b"), func() { time.Sleep(longer) }) })
	var order []string
	for _, totals := range w.Stop().Paths {
		order = append(order, strings.Join(totals.Path, "/"))
	}
	if got := strings.ReplaceAll(strings.Join(order, " "), w.library, ""); got != "b b/in-b a a/in-a" {
		t.Errorf("got %s", got)
	}
}

// fixedReport has what a watch saw, with times that do not vary.
func fixedReport(t *testing.T) *papi.RegionReport {
	lib := sde.NewLibrary("report")
	defer lib.Close()
	rows, wait := lib.Counter("rows"), lib.Recorder("wait")
	w := watchRegions(t, "sde:::report::", []string{"rows=sde:::report::rows", "wait=sde:::report::wait:MED"})
	query := lib.Region("query").Begin()
	rows.Add(1234567)
	for _, x := range []float64{0.5, 1.25, 2} {
		wait.Record(x)
	}
	visit(lib.Region("lock\x1b[2J", sde.Wait), func() { lib.Flow("task").Send(1, 64) })
	query.End()
	query.End()
	defer lib.Region("open").Begin().End()
	report := w.Stop()
	for i, seconds := range []float64{1.23456, 0.000045678} {
		totals, one := &report.Paths[i], papi.FloatValue(seconds, papi.Distribution)
		totals.Inclusive, totals.Exclusive = seconds, seconds/2
		totals.Min, totals.Median, totals.P90, totals.P99, totals.Max = one, one, one, one, one
	}
	return report
}

func TestReportAsTable(t *testing.T) {
	var table strings.Builder
	must(t, fixedReport(t).WriteTable(&table))
	const want = `
region                   visits  inclusive  exclusive  median     p99     rows   wait
report::query                 1      1.23s      617ms   1.23s   1.23s  1234567  ~1.25
  "report::lock\x1b[2J"       1     45.7µs     22.8µs  45.7µs  45.7µs        0      -  wait
report::open                  0         0s         0s       -       -        0      -  1 unfinished
misuse: 1; sde:::sdekit::misuse has the regions and causes
`
	if table.String() != want[1:] {
		t.Errorf("got\n%s", &table)
	}
}

func TestReportAsJSON(t *testing.T) {
	report := fixedReport(t)
	report.Paths = report.Paths[1:]
	text, err := json.Marshal(report)
	must(t, err)
	want := strings.NewReplacer("\n", "", "TIME", `{"value":0.000045678}`, "NONE", `{"value":null,"error":"no value: nothing was recorded"}`,
		"EVENTS", `[{"event":"rows","value":0},{"event":"wait","value":null,"error":"sde:::report::wait:MED: no value: nothing was recorded"}]`,
	).Replace(`{"paths":[
{"path":["report::query","report::lock\u001b[2J"],"wait":true,"visits":1,"inclusive":0.000045678,"exclusive":0.000022839,
"min":TIME,"median":TIME,"p90":TIME,"p99":TIME,"max":TIME,"events":EVENTS,"sent":1,"sent_bytes":64},
{"path":["report::open"],"visits":0,"inclusive":0,"exclusive":0,
"min":NONE,"median":NONE,"p90":NONE,"p99":NONE,"max":NONE,"events":EVENTS,"unfinished":1,"partial":true}
],"misuse":1}`)
	if string(text) != want {
		t.Errorf("got\n%s\nwant\n%s", text, want)
	}
}
