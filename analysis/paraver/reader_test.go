package paraver

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/efficiency"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/paravergen"
)

const twoRanks = "#Paraver (02/01/2027 at 10:30):100_ns:1(2):1:2(1:1,1:1),1\nc:1:7:2:1:2\n"

// Rank 0 sends without blocking and later blocks; rank 1 posts its first receive early.
// Each message is written where its send completes.
const exchange = twoRanks + `1:1:1:1:1:0:10:1
2:1:1:1:1:0:40000001:1
1:2:1:2:1:0:2:2
2:2:1:2:1:2:40000001:1
2:2:1:2:1:4:50000001:4:42000050:100:42000059:123456789:70000001:3
2:2:1:2:1:5:50000001:0:42000050:20
2:1:1:1:1:10:50000001:3
2:1:1:1:1:12:50000001:0
3:1:1:1:1:10:12:2:1:2:1:4:25:64:0
2:2:1:2:1:20:50000001:5
2:2:1:2:1:25:50000001:0
2:2:1:2:1:25:50000001:2
2:1:1:1:1:30:50000001:1
2:2:1:2:1:40:50000001:0
2:1:1:1:1:45:50000001:0
3:1:1:1:1:30:45:2:1:2:1:25:40:65536:0
2:1:1:1:1:50:50000002:7:50100002:0:50100004:7:50100003:1
2:2:1:2:1:55:50100004:7:50000002:7:50100002:8
2:1:1:1:1:60:50000002:0
2:2:1:2:1:60:50000002:0
2:2:1:2:1:70:40000012:0
2:2:1:2:1:80:40000012:1
2:2:1:2:1:90:40000001:0
2:1:1:1:1:100:40000001:0
`

var exchangeStory = []string{
	"0 enter application; 10 enter MPI_Isend; 10 send #1 64; 12 leave; 30 enter MPI_Send; 30 send #2 65536 awaited; 45 sent #2 65536; 45 leave; " +
		"50 enter MPI_Bcast round 700000001 of 2 root empty; 60 leave; 100 leave",
	"2 enter application; 4 enter MPI_Irecv; 4 post #1 0; 5 leave; 20 enter MPI_Wait; 25 receive #1 64; 25 leave; 25 enter MPI_Recv; 40 receive #2 65536; 40 leave; " +
		"55 enter MPI_Bcast round 700000001 of 2; 60 leave; 70 enter tracing off; 80 leave; 90 leave",
}

func fromText(text string, o Options) (*Reader, error) {
	return o.read("run.prv", io.NopCloser(strings.NewReader(text)), labels{})
}

func mustRead(t testing.TB, text string) *Reader {
	t.Helper()
	r, err := fromText(text, Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

// story verifies a stream, and tells what happens on each rank.
func story(t testing.TB, r *Reader) []string {
	t.Helper()
	d := r.Definitions()
	ranks := make([]string, len(d.Locations))
	err := trace.Verify(r, func(e *trace.Event, _ int) {
		text := fmt.Sprintf("; %d %v", e.Time, e.Kind)
		switch e.Kind {
		case trace.Enter:
			if text += " " + d.Regions[e.Ref].Name; d.Regions[e.Ref].Role.Meets() {
				text += fmt.Sprintf(" round %x of %d", e.ID, e.Size)
			}
		case trace.Leave:
		case trace.Value:
			text += fmt.Sprint(" ", d.Metrics[e.Ref].Name, " ", e.Size)
		default:
			text += fmt.Sprintf(" #%d %d", e.ID, e.Size)
		}
		words := []string{text}
		for bit, name := range []string{" inferred", "", "", " awaited", " root", " empty"} {
			if e.Flags&(1<<bit) != 0 {
				words = append(words, name)
			}
		}
		ranks[e.Location] = strings.TrimPrefix(ranks[e.Location]+strings.Join(words, ""), "; ")
	})
	if err != nil {
		t.Fatal(err)
	}
	return ranks
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	fmt.Fprint(w, text)
	w.Close()
	return b.String()
}

func TestVariantsReadAlike(t *testing.T) {
	const early, late = "2:1:1:1:1:10:50000001:3\n", "2:2:1:2:1:80:40000012:1\n"
	for name, text := range map[string]string{
		"plain":            exchange,
		"gzipped":          zipped(exchange),
		"CRLF and BOM":     byteOrderMark + strings.ReplaceAll(exchange, "\n", "\r\n"),
		"comments":         strings.ReplaceAll(exchange, "\n", "\n# a remark\n\n"),
		"trailing spaces":  strings.ReplaceAll(exchange, "\n", " \n"),
		"no final newline": strings.TrimSpace(exchange),
		"unknown events":   strings.ReplaceAll(exchange, ":50000001:", ":5:-50000001:70000001:50000001:9:18446744073709551615:50000001:"),
		"unsorted":         strings.Replace(strings.Replace(exchange, early, "", 1), late, late+early, 1),
	} {
		r := mustRead(t, text)
		if got := story(t, r); !slices.Equal(got, exchangeStory) || r.Status().Notes != nil || r.Status().Incomplete {
			t.Errorf("%s: %+v\n%s", name, r.Status(), strings.Join(got, "\n"))
		}
	}
}

func cutBefore(text string) string {
	before, _, _ := strings.Cut(exchange, text)
	return before
}

func TestStories(t *testing.T) {
	const end = "2:1:1:1:1:100:40000001:0\n2:2:1:2:1:100:40000001:0\n"
	const initial = "2:1:1:1:1:5:50000003:31\n2:1:1:1:1:9:50000003:0\n"
	for _, c := range []struct {
		name, text, want, note string
		incomplete             bool
	}{
		{name: "microseconds", text: strings.Replace(twoRanks, "_ns", "", 1) + "1:1:1:1:1:3:100:1\n" + end, want: "3000 enter application; 100000 leave"},
		{name: "all initialize", text: twoRanks + initial + "2:2:1:2:1:9:50000003:31\n" + end, want: "5 enter MPI_Init round 0 of 2; 9 leave"},
		{name: "one initializes", text: twoRanks + initial + end, want: "5 enter MPI_Init; 9 leave"},
		{
			name: "send completed by a later call", want: "1 enter MPI_Isend; 1 send #1 8 awaited; 2 leave; 5 enter MPI_Wait; 7 sent #1 8; 7 leave",
			text: twoRanks + "2:1:1:1:1:1:50000001:3\n2:1:1:1:1:2:50000001:0\n2:1:1:1:1:5:50000001:5\n2:1:1:1:1:7:50000001:0\n3:1:1:1:1:1:7:2:1:2:1:6:7:8:0\n" + end,
		},
		{
			name: "receive posted before its call", want: "5 enter MPI_Wait; 7 post #1 5; 7 receive #1 8; 7 leave",
			text: twoRanks + "2:1:1:1:1:5:50000001:5\n2:1:1:1:1:7:50000001:0\n3:2:1:2:1:1:1:1:1:1:1:2:7:8:0\n" + end,
		},
		{
			name: "call without length", want: "5 enter MPI_Send; 5 send #1 8; 5 leave",
			text: twoRanks + "2:1:1:1:1:5:50000001:1\n2:1:1:1:1:5:50000001:0\n3:1:1:1:1:5:5:2:1:2:1:6:7:8:0\n" + end,
		},
		{
			name: "tracing off outlasts a function", want: "2 enter tracing off; 3 leave inferred; 3 leave; 3 enter tracing off inferred; 4 leave",
			text: twoRanks + "2:1:1:1:1:1:60000019:4\n2:1:1:1:1:2:40000012:0\n2:1:1:1:1:3:60000019:0\n2:1:1:1:1:4:40000012:1\n" + end,
		},
		{name: "longer than its header says", text: strings.Replace(exchange, "100_ns", "50_ns", 1), want: exchangeStory[0], note: "go on until 100ns"},
		{name: "no end markers", text: twoRanks + "1:1:1:1:1:0:100:1\n1:2:1:2:1:0:100:1\n", want: "0 enter application; 100 leave inferred"},
		{
			name: "call in a call", want: "1 enter MPI_Send; 2 leave inferred; 2 enter other MPI call", note: "lack a beginning or an end",
			text: twoRanks + "2:1:1:1:1:1:50000001:1\n2:1:1:1:1:2:50000001:999\n" + end,
		},
		{name: "undefined communicator", text: twoRanks + "2:1:1:1:1:1:50000002:8:50100004:3\n" + end, want: "round 300000001 of 1", note: "not defined: 1"},
		{name: "second thread", text: twoRanks + "2:1:1:1:2:1:50000001:1\n" + end, want: "100 enter application; 100 leave", note: "other threads: 1"},
		{
			name: "damaged lines", want: "100 enter application; 100 leave", note: "4, the first being line 3", incomplete: true,
			text: twoRanks + "2:1:1:3:1:1:50000001:1\nnonsense\n2:1:1:1:1:1:50000001:1x\n3:1:1:1:1:1\n" + end,
		},
		{name: "cut in a line", text: cutBefore("5536"), want: "45 leave; 45 leave inferred", note: "cut off at 45ns of 100ns", incomplete: true},
		{name: "cut after a line", text: cutBefore("2:2:1:2:1:40"), want: "30 enter MPI_Send; 30 leave inferred", note: "cut off at 30ns", incomplete: true},
		{name: "cut gzip", text: zipped(exchange)[:len(zipped(exchange))-4], want: exchangeStory[0], note: "gzip data is cut off", incomplete: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := mustRead(t, c.text)
			got, s := story(t, r)[0], r.Status()
			if notes := strings.Join(s.Notes, "\n"); !strings.Contains(got, c.want) || s.Incomplete != c.incomplete || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("%s\n%+v", got, s)
			}
		})
	}
}

func TestCounters(t *testing.T) {
	r, err := fromText(exchange, Options{Counters: true})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	got := story(t, r)[1]
	for _, want := range []string{"4 value PAPI_TOT_INS 100; 4 value PAPI_TOT_CYC 123456789", "5 value PAPI_TOT_INS 120"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

func TestNamesBesideTheTrace(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.b.prv.gz": zipped(twoRanks + "2:1:1:1:1:1:60000019:1\n2:1:1:1:1:2:50000001:200\n2:1:1:1:1:100:40000001:0\n"),
		"a.b.pcf": "STATES\n1 Running\n\nEVENT_TYPE\r\n9 50000001 MPI\r\nVALUES\r\n200   MPI_Improbe\r\n0 Outside MPI\n\n" +
			"EVENT_TYPE\n0 60000019 User function\nVALUES\n1 solve(int, int)\n\nEVENT_TYPE\n0 70000001 Caller\nVALUES\n1 main\n",
		"a.b.row": "LEVEL CPU SIZE 1\n1.n7\n\nLEVEL NODE SIZE 1\nn7\n\nLEVEL THREAD SIZE 1\nTHREAD 1.1.1\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	r, err := Open(filepath.Join(dir, "a.b.prv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	d := r.Definitions()
	if got := story(t, r)[0]; !strings.Contains(got, "1 enter solve(int, int); 2 enter MPI_Improbe") {
		t.Error(got)
	}
	if d.Processes[1].Host != "n7" || d.Start != 1 || d.Origin.Format("2006-01-02 15:04") != "2027-01-02 10:30" {
		t.Error(d.Processes, d.Start, d.Origin)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "not a Paraver trace",
		"\x1f\x8bnot gzip..": "gzip data is damaged",
		"#Paraver (today)\n": "not of the form",
		twoRanks[:40]:        "cut off in its header",
		strings.Replace(twoRanks, "_ns", "_h", 1):                           "unknown unit",
		strings.Replace(twoRanks, "100_ns", "9000000000000000", 1):          "73 years",
		strings.Replace(twoRanks, "):1:2(", "):2:2(", 1):                    "2 applications",
		strings.Replace(twoRanks, "1:1,", strings.Repeat(",", maxRanks), 1): "more than 1048576 ranks",
		twoRanks + "c:1:2:3:1:2:3\n":                                        "line 3 is not a communicator",
		twoRanks + strings.Repeat("1", chunkSize+1):                         "line 3: it is longer than 256 KiB",
	} {
		if _, err := fromText(text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: %v, want %q", text, err, want)
		}
	}
	if _, err := Open("a.prv", "b.prv"); err == nil || !strings.Contains(err.Error(), "one file") {
		t.Error(err)
	}
}

// polling is more than the usual backlog of calls by rank 1, from time 10.
func polling() string {
	var text []byte
	for i := range 2 * minBacklog {
		text = fmt.Appendf(text, "2:2:1:2:1:%d:50000001:39\n2:2:1:2:1:%[1]d:50000001:0\n", 10+i)
	}
	return string(text)
}

func TestRecordsFarFromTheirPlace(t *testing.T) {
	const leave = "2:1:1:1:1:900000:50000001:0\n"
	for name, c := range map[string]struct {
		before, after string
		unsorted      bool
	}{
		"a long send": {"2:1:1:1:1:5:50000001:1\n", leave + "3:1:1:1:1:5:900000:2:1:2:1:900000:900000:8:0\n", false},
		"a late line": {"", "2:1:1:1:1:5:50000001:1\n" + leave, true},
	} {
		r := mustRead(t, twoRanks+c.before+polling()+c.after)
		err := trace.Verify(r, func(e *trace.Event, _ int) {
			if e.Kind == trace.Send && e.Time != 5 {
				t.Errorf("%s: %+v", name, *e)
			}
		})
		if s := r.Status(); err != nil || s.Incomplete != c.unsorted || strings.Contains(fmt.Sprint(s.Notes), "not sorted") != c.unsorted {
			t.Error(name, err, s)
		}
	}
}

func generated(t testing.TB, ranks, steps int) (string, paravergen.Answer) {
	var text strings.Builder
	answer, err := paravergen.Write(&text, ranks, steps)
	if err != nil {
		t.Fatal(err)
	}
	return text.String(), answer
}

func TestLongTraceInBoundedMemory(t *testing.T) {
	text, want := generated(t, 8, 200)
	r := mustRead(t, text)
	got, err := efficiency.Analyze(r, efficiency.Options{})
	if err != nil || got.Notes != nil || r.Status().Notes != nil {
		t.Fatal(err, got, r.Status())
	}
	if got.Length() != want.Runtime || got.Ideal != want.Ideal || got.MaxUseful != slices.Max(want.Useful) || r.Counts().Messages != want.Messages {
		t.Errorf("%+v and %+v, want %+v", got.Span, r.Counts(), want)
	}
	if held, steps := cap(r.events.records), cap(r.events.steps); held > 3*minBacklog || steps > minBacklog {
		t.Errorf("%d records and %d steps were held", held, steps)
	}
	early := mustRead(t, text)
	if err := early.Close(); err != nil {
		t.Error(err)
	}
	if _, err := early.Next(); !errors.Is(err, os.ErrClosed) {
		t.Error(err)
	}
}

func BenchmarkRead(b *testing.B) {
	text, _ := generated(b, 64, 50)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		for r := mustRead(b, text); ; {
			if _, err := r.Next(); err != nil {
				break
			}
		}
	}
}
