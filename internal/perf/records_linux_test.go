package perf

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/stacks"
)

// A journal is a sink that notes what it is told.
type journal []string

func (j *journal) note(what ...any)              { *j = append(*j, strings.TrimSpace(fmt.Sprintln(what...))) }
func (j *journal) Sample(s *stacks.Sample)       { j.note("sample", s.Process, s.Weight, s.PCs, s.Truncated) }
func (j *journal) Map(pid int, m stacks.Mapping) { j.note("map", pid, m) }
func (j *journal) Exec(pid int)                  { j.note("exec", pid) }
func (j *journal) Fork(parent, pid int)          { j.note("fork", parent, pid) }
func (j *journal) Exit(pid int)                  { j.note("exit", pid) }

func body(words ...int64) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, words)
	return data
}

func TestRecordsOfSeveralRingsComeInOrder(t *testing.T) {
	var got journal
	d := decoder{sink: &got, period: 10, maxStack: 2, ordered: true}
	const ids = 7<<32 | 7
	d.take(Record{unix.PERF_RECORD_SAMPLE, 0, body(ids, 300, 3, unix.PERF_CONTEXT_USER, 5000, 6000)})
	d.take(Record{unix.PERF_RECORD_EXIT, 0, body(ids, ids, 400, ids, 400)})
	d.take(Record{unix.PERF_RECORD_MMAP2, 0, slices.Concat(body(ids, 4096, 8192, 512, 0, 99, 0, 0), []byte("/bin/x\x00\x00"), body(ids, 200))})
	d.take(Record{unix.PERF_RECORD_LOST, 0, body(0, 3, ids, 250)})
	d.take(Record{unix.PERF_RECORD_COMM, unix.PERF_RECORD_MISC_COMM_EXEC, body(ids, 0, ids, 100)})
	d.release(350)
	if want := (journal{"exec 7", "map 7 {4096 12288 512 99 /bin/x}", "sample 7 10 [5000 6000] true"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if missed := d.missed(45, 0); missed != (stacks.Missed{Lost: 30, Unsampled: 5}) {
		t.Errorf("of 45, it missed %+v", missed)
	}
}

func TestSamplesAtARateWeighThePeriodThatTheyEnd(t *testing.T) {
	var got journal
	d := decoder{sink: &got, maxStack: 2, ordered: true, periodsLead: true}
	const ids, first, second = 7<<32 | 7, 91, 92
	d.take(Record{unix.PERF_RECORD_EXIT, 0, body(ids, ids, 400, ids, 400, first)})
	for i, s := range [][2]int64{{first, 1}, {first, 50}, {second, 9}, {first, 8000}} {
		d.take(Record{unix.PERF_RECORD_SAMPLE, 0, body(ids, 100+int64(i), s[0], s[1], 0)})
	}
	d.release(400)
	want := journal{"sample 7 1 [] false", "sample 7 1 [] false", "sample 7 9 [] false", "sample 7 50 [] false", "exit 7"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if under, over := d.missed(70, 0), d.missed(60, 0); under != (stacks.Missed{Unsampled: 9}) || math.Abs(61*over.Scale()-60) > 1e-9 {
		t.Errorf("a weight of 61 misses %+v of 70, and %+v of 60", under, over)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(uint32(unix.PERF_RECORD_SAMPLE), body(7, 300, 91, 10, 1, 5000, 2, 1, 2, 16, 3, 4, 16))
	f.Add(uint32(unix.PERF_RECORD_MMAP2), body(7, 4096, 8192))
	f.Fuzz(func(t *testing.T, typ uint32, data []byte) {
		d := decoder{sink: new(journal), maxStack: 127, ordered: true}
		d.take(Record{typ, unix.PERF_RECORD_MISC_COMM_EXEC, data})
		if d.release(1<<63 - 1); 8*len(d.sample.PCs) > len(data) {
			t.Errorf("%d bytes gave %d addresses", len(data), len(d.sample.PCs))
		}
	})
}
