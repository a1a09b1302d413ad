package otf2

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/testenv"
)

func write(t testing.TB, anchor string, s *tracetest.Stream) {
	t.Helper()
	again := *s
	if err := Write(anchor, s, &again); err != nil {
		t.Fatal(err)
	}
}

// printed returns what the reference library reads, which must be without a warning.
func printed(t *testing.T, arguments ...string) string {
	t.Helper()
	var warnings strings.Builder
	cmd := exec.Command(testenv.Tool(t, "otf2-print"), append([]string{"-Werror"}, arguments...)...)
	cmd.Stderr = &warnings
	out, err := cmd.Output()
	if err != nil || warnings.Len() > 0 || strings.Contains(string(out), "INVALID") {
		t.Fatalf("%v: %s\n%.9000s", err, &warnings, out)
	}
	return string(out)
}

func TestEveryKind(t *testing.T) {
	anchor := filepath.Join(t.TempDir(), "x.otf2")
	write(t, anchor, tracetest.EveryKind())
	out := regexp.MustCompile(` <\d+>`).ReplaceAllString(printed(t, "-A", anchor), "")
	out = regexp.MustCompile(` +`).ReplaceAllString(out, " ")
	for _, want := range []string{
		"Description some were dropped",
		`Name: "worker 3", Type: CPU_THREAD, # Events: 6, Group: "p rank 0 on a"`,
		`Name: "process", Type: METRIC, # Events: 3, Group: "p rank 1 on b"`,
		`Role: POINT2POINT, Paradigm: USER`,
		`Paradigm: SAMPLING`,
		`Mode: ABSOLUTE_POINT, Value Type: DOUBLE, Base: DECIMAL, Exponent: 0, Unit: "By"`,
		"ENTER 0 1001 Region: \"lib::</script>\"\\\n\ufffd\xff\"",
		`MPI_RECV 1 2000 Sender: 0 ("worker 3"), Communicator: "lib::task{k=v}", Tag: 2147483647, Length: 64`,
		`LEAVE 1 2000 Region: "lib::task"`,
		`MPI_SEND 0 3000 Receiver: 1 ("goroutine 7"), Communicator: "lib::task{k=v}", Tag: 2147483647, Length: 64`,
		`0 4000 Parameter: "unmatched send", Value: 18446744073709551615`,
		`METRIC 2 5000 Metric: 0, 1 Value: ("level"; DOUBLE; 0.25)`,
		`METRIC 2 6000 Metric: 0, 1 Value: ("level"; DOUBLE; -3)`,
		`CALLING_CONTEXT_SAMPLE 0 7000 Calling Context: "leaf@m.go:9"`,
		`0 8000 Parameter: "events lost", Value: 12`,
	} {
		if !strings.Contains(out, want) {
			t.Errorf("missing: %s", want)
		}
	}
	if t.Failed() {
		t.Log(out)
	}
}

func TestManyChunksOverwriteALongerArchive(t *testing.T) {
	anchor := filepath.Join(t.TempDir(), "x.otf2")
	const visits = 50_000
	for _, n := range []int{2 * visits, visits} {
		s := tracetest.EveryKind()
		s.Events, s.Defined.End = nil, time.Duration(n)
		s.Defined.Regions[0].Name = strings.Repeat("long", 100)
		for range 1100 {
			s.Defined.Regions = append(s.Defined.Regions, trace.Region{Name: strings.Repeat("r", 3000+len(s.Defined.Regions)*2)})
		}
		for i := range n {
			e := trace.Event{Time: time.Duration(i), Kind: trace.Enter, Ref: 1, Location: int32(i % 7 / 6)}
			s.Events = append(s.Events, e)
			e.Kind = trace.Leave
			s.Events = append(s.Events, e)
		}
		write(t, anchor, s)
	}
	out := printed(t, anchor)
	if enters, leaves := strings.Count(out, "\nENTER "), strings.Count(out, "\nLEAVE "); enters != visits || leaves != visits {
		t.Errorf("%d enters and %d leaves, want %d", enters, leaves, visits)
	}
}

func TestRefusals(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"x.json", ".otf2"} {
		if Write(filepath.Join(folder, name), tracetest.EveryKind(), tracetest.EveryKind()) == nil {
			t.Errorf("%s is accepted", name)
		}
	}
	if Write(filepath.Join(folder, "x.otf2"), new(tracetest.Stream), new(tracetest.Stream)) == nil {
		t.Error("an empty trace is accepted")
	}
}

func TestOtherFilesAreNotOverwritten(t *testing.T) {
	for _, name := range []string{"x", "x.def", "x/0.def", "x/1.evt"} {
		folder := t.TempDir()
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte("mine"), 0o666) != nil {
			t.Fatal("cannot make", path)
		}
		err := Write(filepath.Join(folder, "x.otf2"), tracetest.EveryKind(), tracetest.EveryKind())
		if kept, _ := os.ReadFile(path); string(kept) != "mine" || err == nil || !strings.Contains(err.Error(), "choose another name") {
			t.Errorf("%s holds %.20q, and the error is %v", name, kept, err)
		}
	}
}
