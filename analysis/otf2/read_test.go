package otf2

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/tracetest"
	"github.com/sdekit/sdekit/analysis/trace"
)

// exchanges has two ranks that meet, and pass a message without blocking, so many times.
func exchanges(times int) *tracetest.Stream {
	const call, flow, bcast = 0, 1, 2
	s := tracetest.EveryKind()
	s.Missing, s.Events, s.Defined.End = trace.Status{}, nil, time.Duration(times*100)
	s.Defined.Regions = []trace.Region{{Name: "MPI_Wait", Role: trace.Flow}, {Name: "world", Role: trace.Flow}, {Name: "MPI_Bcast", Role: trace.Collective}}
	for i := range times {
		id := uint64(i)
		for at, e := range []trace.Event{
			{Kind: trace.Enter, Ref: call, Location: 1},
			{Kind: trace.Leave, Ref: call, Location: 1},
			{Kind: trace.Enter, Ref: call},
			{Kind: trace.Send, Ref: flow, ID: id, Size: 64, Flags: trace.Awaited},
			{Kind: trace.Sent, Ref: flow, ID: id, Size: 64},
			{Kind: trace.Leave, Ref: call},
			{Kind: trace.Enter, Ref: call, Location: 1},
			{Kind: trace.Post, Ref: flow, ID: id, Size: 8, Location: 1},
			{Kind: trace.Receive, Ref: flow, ID: id, Size: 64, Location: 1},
			{Kind: trace.Leave, Ref: call, Location: 1},
			{Kind: trace.Enter, Ref: bcast, ID: id, Size: 2, Flags: trace.Root | trace.Empty},
			{Kind: trace.Enter, Ref: bcast, ID: id, Size: 2, Location: 1},
			{Kind: trace.Leave, Ref: bcast},
			{Kind: trace.Leave, Ref: bcast, Location: 1},
		} {
			if e.Time = time.Duration(100*i + at); e.Kind == trace.Post {
				e.Time++
			}
			s.Events = append(s.Events, e)
		}
	}
	return s
}

// told describes events by names, with ids numbered as they appear.
func told(defs *trace.Definitions, events []trace.Event) (lines []string) {
	ids := map[exchange]int{}
	for _, e := range events {
		id := exchange{e.Ref, e.ID}
		if e.Kind != trace.Leave && ids[id] == 0 {
			ids[id] = len(ids) + 1
		}
		if e.Kind == trace.Leave {
			id.region = -1
		}
		r := defs.Regions[e.Ref]
		lines = append(lines, fmt.Sprint(e.Time, defs.Processes[defs.Locations[e.Location].Process], e.Kind, r, r.Role, ids[id], e.Size, e.Flags))
	}
	return lines
}

func TestRequestsAndCollectivesReadBack(t *testing.T) {
	anchor, s := filepath.Join(t.TempDir(), "x.otf2"), exchanges(4000) // of several chunks
	want := told(&s.Defined, s.Events)
	write(t, anchor, s)
	r, events := read(t, anchor)
	if got := told(&r.defs, events); !slices.Equal(got, want) || len(r.Status().Notes) > 0 {
		t.Errorf("%+v; got %d events\n%s\nwant %d\n%s", r.Status(), len(got), strings.Join(got[:14], "\n"), len(want), strings.Join(want[:14], "\n"))
	}
	out := printed(t, anchor)
	for _, kind := range []string{"ISEND", "ISEND_COMPLETE", "IRECV_REQUEST", "IRECV"} {
		if n := strings.Count(out, "\nMPI_"+kind+" "); n != 4000 {
			t.Errorf("%d of %s", n, kind)
		}
	}
	if n := strings.Count(out, "Operation: BCAST"); n != 8000 {
		t.Errorf("%d broadcasts", n)
	}
}

func TestEveryKindReadsBack(t *testing.T) {
	anchor := filepath.Join(t.TempDir(), "x.otf2")
	write(t, anchor, tracetest.EveryKind())
	r, events := read(t, anchor)
	var got []string
	for _, e := range events {
		switch e.Kind {
		case trace.Send, trace.Receive:
			got = append(got, fmt.Sprint(e.Kind, " ", r.defs.Regions[e.Ref], " ", e.Time))
		case trace.Value:
			got = append(got, fmt.Sprint(e.Float()))
		case trace.Sample:
			got = append(got, r.defs.Frames[e.Size].Function)
		}
	}
	// The receive was 1 µs before its send, so its process has been shifted.
	want := []string{"send lib::task 3µs", "receive lib::task 3µs", "0.25", "NaN", "-3", "leaf"}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) || r.Status().Lost != 12 || !r.defs.Origin.Equal(time.Unix(1e9, 0)) {
		t.Errorf("got %q, %+v, from %v", got, r.Status(), r.defs.Origin)
	}
}

func TestCutOffEventsGiveThoseBefore(t *testing.T) {
	anchor := filepath.Join(t.TempDir(), "x.otf2")
	write(t, anchor, exchanges(2))
	_, all := read(t, anchor)
	path := filepath.Join(filepath.Dir(anchor), "x", "1.evt")
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	for size := info.Size() - int64(len(fileEnd)); size >= 0; size-- {
		if err := os.Truncate(path, size); err != nil {
			t.Fatal(err)
		}
		r, events := read(t, anchor)
		if status := r.Status(); !status.Incomplete || !strings.Contains(status.Notes[0], "1.evt: it is cut off") || len(events) < 12 || len(events) > len(all) {
			t.Fatalf("%d bytes give %d events and %+v", size, len(events), status)
		}
	}
}

func FuzzOpen(f *testing.F) {
	names := []string{"x.otf2", "x.def", "x/0.evt", "x/1.evt", "x/1.def"}
	folder := f.TempDir()
	for _, s := range []*tracetest.Stream{tracetest.EveryKind(), exchanges(2)} {
		write(f, filepath.Join(folder, names[0]), s)
		var files [5][]byte
		for i, name := range names {
			files[i], _ = os.ReadFile(filepath.Join(folder, name))
		}
		f.Add(files[0], files[1], files[2], files[3], files[4])
		// A mapping of regions, and two clock offsets.
		own := appendRecord(files[4][:chunkHeaderSize:chunkHeaderSize], mappingDef, fields{regionIDs}.ints(2).bytes(0).ints(1, 0))
		for i := range byte(2) {
			own = appendRecord(own, clockOffsetDef, fields{0, i, 0, 0, 0, 0, 0, 0}.ints(int(i)))
		}
		f.Add(files[0], files[1], files[2], files[3], append(own, fileEnd...))
	}
	f.Fuzz(func(t *testing.T, anchor, definitions, first, second, own []byte) {
		for i, data := range [][]byte{anchor, definitions, first, second, own} {
			if err := os.WriteFile(filepath.Join(folder, names[i]), data, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if r, err := Open(filepath.Join(folder, names[0])); err == nil {
			if err := trace.Verify(r, nil); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, locations := range []int{2, 4096} {
		s := exchanges(1 << 16)
		s.Defined.Locations = nil
		for i := range locations {
			s.Defined.Locations = append(s.Defined.Locations, trace.Location{Process: i % 2})
		}
		// Pairs of locations take turns.
		for i := range s.Events {
			e := &s.Events[i]
			e.Location += 2 * int32(i/14%(locations/2))
		}
		anchor, events := filepath.Join(b.TempDir(), "x.otf2"), len(s.Events)
		write(b, anchor, s)
		b.Run(fmt.Sprint(locations), func(b *testing.B) {
			for b.Loop() {
				r, err := Open(anchor)
				if err == nil {
					err = trace.Verify(r, nil)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*events), "ns/event")
		})
	}
}
