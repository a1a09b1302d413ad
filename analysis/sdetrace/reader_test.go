package sdetrace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/trace"
	tf "github.com/sdekit/sdekit/internal/tracefile"
)

var definitions = []tf.Definition{
	tf.Process{Host: "h", Program: "p", PID: 9, Rank: 2, Procs: 4},
	tf.Clock{Ticks: 100, Monotonic: 5000, Wall: 1e18, NanosPerTick: 1},
	tf.Region{ID: 1, Library: "l", Name: "a", Labels: []tf.Label{{Name: "k", Value: "v"}}},
	tf.Region{ID: 2, Library: "l", Name: "b", Role: tf.Barrier},
	tf.Region{ID: 3, Library: "l", Name: "f", Role: tf.Receive},
	tf.Goroutine{ID: 7, Name: "seven"},
	tf.Metric{ID: 1, Name: "m", Unit: "s", Cumulative: true},
	tf.Frame{ID: 1, Function: "main", File: "m.go", Line: 3},
}

func chunkOf(records ...[]uint64) []byte {
	return new(tf.Encoder).Append(nil, slices.Concat(records...))
}

func raw(head tf.Head, words ...uint64) []uint64 { return append([]uint64{uint64(head)}, words...) }

func fileOf(end int64, chunks ...[]byte) []byte {
	file := append(tf.AppendDefinitions(tf.FileHeader(), definitions...), slices.Concat(chunks...)...)
	return tf.AppendDefinitions(file, tf.End{Ticks: end, Chunks: uint64(len(chunks))})
}

// small has a record of every kind, and a goroutine that moves between two chunks.
func small() []byte {
	return fileOf(300,
		chunkOf(raw(tf.SwitchHead(0), 7), raw(tf.EnterHead(1), 110), raw(tf.Send.Head(), 120, 3, 5, 64),
			raw(tf.SwitchHead(2), 7), raw(tf.LeaveHead, 150), raw(tf.LeaveLate.Head(), 160)),
		chunkOf(raw(tf.SwitchHead(1), 7), raw(tf.EnterBarrier.Head(), 130, 2, 1, 2),
			raw(tf.SwitchHead(0), 8), raw(tf.EnterHead(3), 140), raw(tf.LeaveWith.Head(), 170, 5), raw(tf.Gap.Head(), 180, 4, 6)),
		chunkOf(raw(tf.SwitchHead(0), 0), raw(tf.Value.Head(), 190, 1, 0, tf.Signed(-3)), raw(tf.Sample.Head(), 200, 1, 1, tf.Float(2), 0, 44)))
}

func readAll(file []byte, window trace.Window) (events []trace.Event, r *Reader, err error) {
	if r, err = NewReader(window, Input{"t", bytes.NewReader(file), int64(len(file))}); err != nil {
		return nil, nil, err
	}
	if err = trace.Verify(r, func(e *trace.Event, _ int) { events = append(events, *e) }); err != nil && !errors.Is(err, errGuesswork) {
		panic(err)
	}
	return events, r, err
}

// The file in testdata was written by version 1.0, and must always read the same.
func TestReleasedFileStillReads(t *testing.T) {
	r, err := Open(trace.Window{}, "testdata/v1.0.sdetrace")
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var got []trace.Event
	if err := trace.Verify(r, func(e *trace.Event, _ int) { got = append(got, *e) }); err != nil {
		t.Fatal(err)
	}
	want := []trace.Event{
		{Time: 10, Kind: trace.Enter, Ref: 1},
		{Time: 20, Kind: trace.Send, Ref: 3, ID: 5, Size: 64},
		{Time: 30, Kind: trace.Enter, Ref: 2, ID: 1, Size: 2},
		{Time: 40, Kind: trace.Enter, Ref: 3, Location: 1},
		{Time: 50, Kind: trace.Leave, Ref: 2},
		{Time: 60, Kind: trace.Leave, Ref: 1, Flags: trace.Inferred},
		{Time: 70, Kind: trace.Receive, Ref: 3, Location: 1, ID: 5},
		{Time: 70, Kind: trace.Leave, Ref: 3, Location: 1},
		{Time: 80, Kind: trace.Gap, Location: 1, Size: 4, ID: 6},
		{Time: 90, Kind: trace.Value, Location: 2, Size: -3, Flags: trace.Whole},
		{Time: 100, Kind: trace.Sample, Location: 3, Size: 1, ID: math.Float64bits(2)},
	}
	if fresh, _, _ := readAll(small(), trace.Window{}); !slices.Equal(got, want) || !slices.Equal(fresh, want) {
		t.Errorf("got\n%+v\nand, written anew,\n%+v\nwant\n%+v", got, fresh, want)
	}
	wantDefinitions := &trace.Definitions{
		Origin: time.Unix(1e9, 0), End: 200,
		Processes: []trace.Process{{Host: "h", Program: "p", PID: 9, Rank: 2, Procs: 4}},
		Locations: []trace.Location{{ID: 7, Name: "seven"}, {ID: 8}, {Kind: trace.WholeProcess}, {Kind: trace.Thread, ID: 44}},
		Regions: []trace.Region{
			{Name: "(unknown)", Role: trace.Unknown}, {Library: "l", Name: "a", Labels: []trace.Label{{Name: "k", Value: "v"}}},
			{Library: "l", Name: "b", Role: trace.Barrier}, {Library: "l", Name: "f", Role: trace.Flow},
		},
		Metrics: []trace.Metric{{Name: "m", Unit: "s", Cumulative: true}},
		Frames:  []trace.Frame{{}, {Function: "main", File: "m.go", Line: 3}},
	}
	if !reflect.DeepEqual(r.Definitions(), wantDefinitions) || r.Status().Incomplete {
		t.Errorf("got %+v and %+v", r.Definitions(), r.Status())
	}
}

func TestSummary(t *testing.T) {
	file := small()
	r, _ := NewReader(trace.Window{}, Input{"t", bytes.NewReader(file), int64(len(file))})
	if sum, err := trace.Summarize(r); err != nil || sum.Events != 10 || sum.ByKind[trace.Enter] != 3 || sum.Contexts != 4 {
		t.Errorf("got %+v, %v", sum, err)
	}
}

func TestEveryTruncationIsReported(t *testing.T) {
	file, counts := small(), []int{}
	for size := range file {
		events, r, err := readAll(file[:size], trace.Window{})
		if err == nil && !r.Status().Incomplete {
			t.Errorf("%d of %d bytes pass as complete", size, len(file))
		}
		counts = append(counts, len(events))
	}
	if counts = slices.Compact(counts); !slices.Equal(counts, []int{0, 5, 9, 11}) {
		t.Errorf("as the chunks become whole there are %v events", counts)
	}
}

func TestEveryFlippedBitIsReported(t *testing.T) {
	sound := small()
	for bit := range 8 * len(sound) {
		file := slices.Clone(sound)
		file[bit/8] ^= 1 << (bit % 8)
		if _, r, err := readAll(file, trace.Window{}); err == nil && !r.Status().Incomplete {
			t.Errorf("a change to byte %d goes unnoticed", bit/8)
		}
	}
}

func TestHeartbeatExtendsOnlyAnUnfinishedFile(t *testing.T) {
	unfinished := slices.Concat(tf.AppendDefinitions(tf.FileHeader(), definitions...),
		chunkOf(raw(tf.SwitchHead(0), 7), raw(tf.EnterHead(1), 110)))
	for want, last := range map[time.Duration][]tf.Definition{
		10:  {tf.Clock{Ticks: 900, Monotonic: 5800, NanosPerTick: 1}, tf.Heartbeat{Ticks: 105}},
		800: {tf.Heartbeat{Ticks: 900}},
		200: {tf.Heartbeat{Ticks: 900}, tf.End{Ticks: 300, Chunks: 1}},
	} {
		events, _, err := readAll(tf.AppendDefinitions(slices.Clone(unfinished), last...), trace.Window{})
		if err != nil || len(events) != 2 || events[1].Time != want {
			t.Errorf("after %+v, got %+v and %v; want a leave at %v", last, events, err, want)
		}
	}
}

func TestLaterVersions(t *testing.T) {
	const unknownKind = tf.Head((900<<3|2)<<2 | 3)
	longerSend := tf.Send.Head() + 1<<2
	events := chunkOf(raw(tf.SwitchHead(0), 7), raw(unknownKind, 110, 1, 2), raw(longerSend, 120, 3, 5, 64, 1))
	with := func(extra []byte) []byte {
		return slices.Insert(fileOf(300, events), tf.FileHeaderSize, extra...)
	}
	optional := tf.AppendChunk(nil, tf.Header{Kind: 77}, nil, []byte("?"))
	optional = tf.AppendChunk(optional, tf.Header{Kind: tf.DefinitionsChunk}, nil, []byte{77, 2, 0xff, 0xff})
	got, r, err := readAll(with(optional), trace.Window{})
	if err != nil || r.Status().Incomplete || !slices.Equal(got, []trace.Event{{Time: 20, Kind: trace.Send, Ref: 3, ID: 5, Size: 64}}) {
		t.Errorf("with additions, got %+v, %v", got, err)
	}
	essential := tf.AppendChunk(nil, tf.Header{Kind: 77, Flags: tf.Essential}, nil, nil)
	if _, _, err := readAll(with(essential), trace.Window{}); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("with an essential chunk, got %v", err)
	}
	file := small()
	file[len(tf.Magic)] = 2
	binary.LittleEndian.PutUint32(file[16:], crc32.Checksum(file[:16], crc32.MakeTable(crc32.Castagnoli)))
	if _, _, err := readAll(file, trace.Window{}); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("in version 2, got %v", err)
	}
}

func TestClockIsInterpolatedAndExtended(t *testing.T) {
	var c clock
	c.add(tf.Clock{Ticks: 1000, Monotonic: 70, NanosPerTick: 9})
	c.add(tf.Clock{Ticks: 2000, Monotonic: 570, NanosPerTick: 2})
	c.add(tf.Clock{Ticks: 3000, Monotonic: 60, NanosPerTick: 1}) // it goes back, and is ignored
	for ticks, want := range map[int64]time.Duration{0: 0, 1000: 0, 1500: 250, 2000: 500, 4000: 4500} {
		if got := c.at(ticks); got != want {
			t.Errorf("%d ticks are %v, want %v", ticks, got, want)
		}
	}
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestWindowReadsLittleOfTheFile(t *testing.T) {
	var chunks [][]byte
	now := uint64(100)
	for range 200 {
		records := [][]uint64{raw(tf.SwitchHead(0), 7)}
		for range 2000 {
			records, now = append(records, raw(tf.EnterHead(1), now), raw(tf.LeaveHead, now+1)), now+2
		}
		chunks = append(chunks, chunkOf(records...))
	}
	file := fileOf(int64(now), chunks...)
	data := &countingReader{ReaderAt: bytes.NewReader(file)}
	r, err := NewReader(trace.Window{From: 401_000, To: 401_099}, Input{"t", data, int64(len(file))})
	if err != nil {
		t.Fatal(err)
	}
	if sum, err := trace.Summarize(r); err != nil || sum.Events != 100 || data.bytes > len(file)/40 {
		t.Errorf("%d events took %d of %d bytes; %v", sum.Events, data.bytes, len(file), err)
	}
}

// A schedule is a run of goroutines on Ps, with each goroutine's true events.
type schedule struct {
	chunks [][]byte
	events map[uint64][]trace.Event
	end    time.Duration
}

func drawSchedule(t *rapid.T) (s schedule) {
	var ps [3]struct {
		encoder tf.Encoder
		raw     []uint64
		last    uint64
	}
	flush := func(p int) {
		if len(ps[p].raw) > 0 {
			s.chunks, ps[p].raw = append(s.chunks, ps[p].encoder.Append(nil, ps[p].raw)), nil
		}
	}
	var open [4][]int32
	var lastP [4]int
	s.events = map[uint64][]trace.Event{}
	for range rapid.IntRange(1, 200).Draw(t, "steps") {
		g, n := uint64(rapid.IntRange(1, 3).Draw(t, "g")), rapid.IntRange(0, 2).Draw(t, "p")
		p := &ps[n]
		if p.last != g || lastP[g] != n {
			p.raw, p.last, lastP[g] = append(p.raw, raw(tf.SwitchHead(len(open[g])), g)...), g, n
		}
		s.end += rapid.SampledFrom([]time.Duration{1, 31, 32, 127, 128, 4095, 4096, 1 << 40}).Draw(t, "pause")
		e := trace.Event{Time: s.end, Kind: trace.Enter, Ref: int32(rapid.IntRange(1, 3).Draw(t, "region"))}
		if top := len(open[g]) - 1; top >= 0 && rapid.Bool().Draw(t, "leave") {
			e.Kind, e.Ref, open[g] = trace.Leave, open[g][top], open[g][:top]
			p.raw = append(p.raw, raw(tf.LeaveHead, uint64(100+s.end))...)
		} else {
			open[g] = append(open[g], e.Ref)
			p.raw = append(p.raw, raw(tf.EnterHead(uint32(e.Ref)), uint64(100+s.end))...)
		}
		if s.events[g] = append(s.events[g], e); rapid.IntRange(0, 9).Draw(t, "flush") == 9 {
			flush(n)
		}
	}
	for p := range ps {
		flush(p)
	}
	s.chunks = rapid.Permutation(s.chunks).Draw(t, "order")
	return s
}

// clip is what a window should make of one goroutine's events.
func clip(events []trace.Event, w trace.Window) (clipped []trace.Event) {
	openAt := func(at time.Duration) (open []int32) {
		for _, e := range events {
			if e.Time <= at && e.Kind == trace.Enter {
				open = append(open, e.Ref)
			} else if e.Time <= at {
				open = open[:len(open)-1]
			}
		}
		return open
	}
	for _, region := range openAt(w.From - 1) {
		clipped = append(clipped, trace.Event{Time: w.From, Kind: trace.Enter, Ref: region, Flags: trace.Inferred})
	}
	clipped = append(clipped, slices.DeleteFunc(slices.Clone(events), func(e trace.Event) bool { return e.Time < w.From || e.Time > w.To })...)
	for _, region := range slices.Backward(openAt(w.To)) {
		clipped = append(clipped, trace.Event{Time: w.To, Kind: trace.Leave, Ref: region, Flags: trace.Inferred})
	}
	return clipped
}

func TestAnyWindowOfAnySchedule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSchedule(t)
		times := []time.Duration{s.end}
		for g := range uint64(4) {
			for _, e := range s.events[g] {
				times = append(times, e.Time, min(e.Time+1, s.end))
			}
		}
		a, b := rapid.SampledFrom(times).Draw(t, "a"), rapid.SampledFrom(times).Draw(t, "b")
		window := trace.Window{From: min(a, b), To: max(a, b)}
		events, r, err := readAll(fileOf(int64(100+s.end), s.chunks...), window)
		if err != nil || r.Status().Incomplete {
			t.Fatal(err, r.Status())
		}
		got := map[uint64][]trace.Event{}
		for _, e := range events {
			g := r.Definitions().Locations[e.Location].ID
			e.Location = 0
			got[g] = append(got[g], e)
		}
		for g, all := range s.events {
			if want := clip(all, window); !slices.Equal(got[g], want) {
				t.Fatalf("goroutine %d has\n%+v\nwant\n%+v", g, got[g], want)
			}
		}
	})
}

// FuzzReader changes whole files, and parts that it then gives right checksums.
func FuzzReader(f *testing.F) {
	file := small()
	part := func(offset int) (summary, body []byte, next int) {
		h, _ := tf.ParseHeader(file[offset:])
		parts := file[offset+tf.HeaderSize : offset+h.Size()]
		return parts[:h.SummarySize], parts[h.SummarySize:], offset + h.Size()
	}
	_, defs, offset := part(tf.FileHeaderSize)
	for range 3 {
		var summary, body []byte
		summary, body, offset = part(offset)
		f.Add(file, defs, summary, body, uint16(0), uint16(0))
		f.Add([]byte{}, defs, summary, body, uint16(150), uint16(250))
	}
	f.Fuzz(func(_ *testing.T, file, defs, summary, body []byte, from, to uint16) {
		built := tf.AppendChunk(tf.FileHeader(), tf.Header{Kind: tf.DefinitionsChunk}, nil, defs)
		for _, start := range []int64{110, 130, 260} {
			built = tf.AppendChunk(built, tf.Header{Kind: tf.EventsChunk, Start: start, End: start + 100}, summary, body)
		}
		window := trace.Window{From: time.Duration(from), To: time.Duration(to)}
		for _, data := range [][]byte{file, built} {
			_, _, _ = readAll(data, window) // it panics if the stream breaks a promise
		}
	})
}
