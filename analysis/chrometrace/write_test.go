package chrometrace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/tracetest"
)

func TestEveryKind(t *testing.T) {
	var out bytes.Buffer
	if err := Write(&out, tracetest.EveryKind()); err != nil {
		t.Fatal(err)
	}
	var file struct {
		TraceEvents []struct {
			Ph, Name     string
			Pid, Tid, ID int
			Ts           float64
			Args         map[string]any
		}
		OtherData struct{ Lost int }
	}
	if err := json.Unmarshal(out.Bytes(), &file); err != nil {
		t.Fatal(err, out.String())
	}
	var got []string
	for _, e := range file.TraceEvents {
		name := strings.ReplaceAll(e.Name, strings.ToValidUTF8(tracetest.AwkwardName, "\ufffd"), "awkward")
		got = append(got, fmt.Sprintf("%s %d/%d %v %s #%d %v", e.Ph, e.Pid, e.Tid, e.Ts, name, e.ID, e.Args))
	}
	want := []string{
		"M 1/0 0 process_name #0 map[name:p rank 0 on a]",
		"M 2/0 0 process_name #0 map[name:p rank 1 on b]",
		"B 1/3 1.001 lib::awkward #0 map[]",
		"B 2/4 1.5 lib::task #0 map[instance:lib::task{k=v}]",
		"X 2/4 2 receive lib::task #0 map[id:18446744073709551615]",
		"f 2/4 2 lib::task #1 map[]",
		"E 2/4 2 lib::task #0 map[]",
		"X 1/3 3 send lib::task #0 map[bytes:64 id:18446744073709551615 instance:lib::task{k=v}]",
		"s 1/3 3 lib::task #1 map[]",
		"X 1/3 4 send lib::task #0 map[bytes:32 id:18446744073709551615 instance:lib::task{k=v}]",
		"s 1/3 4 lib::task #2 map[]",
		"C 2/5 5 level #0 map[value:0.25]",
		"i 2/5 5.5 level has no value #0 map[]",
		"C 2/5 6 level (inexact) #0 map[value:-3]",
		"i 1/3 7 leaf #0 map[event:level stack:leaf\nmain weight:0.5]",
		"i 1/3 8 events lost #0 map[events:12 over_ns:500]",
		"E 1/3 9 lib::awkward #0 map[end:inferred]",
		"M 1/3 0 thread_name #0 map[name:worker 3]",
		"M 2/4 0 thread_name #0 map[name:goroutine 7]",
		"M 2/5 0 thread_name #0 map[name:process]",
	}
	if !slices.Equal(got, want) || file.OtherData.Lost != 12 || bytes.Contains(out.Bytes(), []byte("</script>")) {
		t.Errorf("got:\n%s\nin:\n%s", strings.Join(got, "\n"), &out)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	if err := Write(w, tracetest.EveryKind()); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}
