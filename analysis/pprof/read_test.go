package pprof_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	google "github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/pprof"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/profilegen"
	"github.com/sdekit/sdekit/internal/testenv"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// small has an inlined call, an address without a name, sparse ids, labels and a negative value.
func small() *google.Profile {
	library := &google.Mapping{ID: 7, File: "/lib/libc.so.6"}
	p := &google.Profile{
		SampleType: []*google.ValueType{{Type: "wall", Unit: "milliseconds"}, {Type: "load", Unit: "millionths"}},
		Mapping:    []*google.Mapping{library}, Comments: []string{"3 samples were lost"}, DurationNanos: 15e8,
	}
	at := func(names ...string) *google.Location {
		l := &google.Location{ID: uint64(1+len(p.Location)) << 40, Mapping: library, Address: 0xabc}
		for _, name := range names {
			f := &google.Function{ID: uint64(1+len(p.Function)) << 33, Name: name, Filename: "/src/x.c", StartLine: int64(10 * len(name))}
			p.Function, l.Line = append(p.Function, f), append(l.Line, google.Line{Function: f, Line: f.StartLine + 1})
		}
		p.Location = append(p.Location, l)
		return l
	}
	main, solve, nameless := at("main"), at("dot(int)", "solve"), at()
	add := func(wall, load int64, request, thread string, stack ...*google.Location) {
		labels := map[string][]string{"host": {"n1"}, "rank": {"3"}, "process": {"99"}, "request": {request}, "thread": {thread}}
		p.Sample = append(p.Sample, &google.Sample{Location: stack, Value: []int64{wall, load}, Label: labels})
	}
	add(1000, 0, "a", "5", solve, main)
	add(500, 0, "b", "5", solve, main)
	add(-250, 5e5, "c", "6", nameless, solve, main)
	add(125, 0, "d", "6")
	return p
}

func plain(p *google.Profile) []byte {
	var b bytes.Buffer
	must(0, p.WriteUncompressed(&b))
	return b.Bytes()
}

func zipped(data []byte) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	must(z.Write(data))
	must(0, z.Close())
	return b.Bytes()
}

func TestRead(t *testing.T) {
	on := func(thread int64) profile.Location {
		l := profiletest.Rank(3)
		l.Host, l.Thread = "n1", thread
		return l
	}
	for _, c := range []struct {
		name, drop, keep, first, second string
		lines                           bool
	}{
		{name: "functions", first: "main;solve;dot(int)", second: "main;solve;dot(int);[libc.so.6]"},
		{name: "lines", lines: true, first: "main;x.c:41;solve;x.c:51;dot(int);x.c:81", second: "main;x.c:41;solve;x.c:51;dot(int);x.c:81;[libc.so.6];0xabc"},
		{name: "inlined call dropped", drop: "dot", first: "main;solve", second: "main;solve"},
		{name: "outermost call stays", drop: "main|solve|dot", keep: "main", first: "main", second: "main"},
	} {
		p := small()
		p.DropFrames, p.KeepFrames = c.drop, c.keep
		for _, data := range [][]byte{plain(p), zipped(plain(p))} {
			got := must(pprof.Options{Lines: c.lines}.Read(bytes.NewReader(data)))
			want := map[profiletest.Cell]float64{
				{Metric: "wall", Path: c.first, Location: on(5)}: 1.5, {Metric: "wall", Location: on(6)}: 0.125,
				{Metric: "wall", Path: c.second, Location: on(6)}: -0.25, {Metric: "load", Path: c.second, Location: on(6)}: 0.5,
			}
			if self, _ := profiletest.Cells(t, got); !maps.Equal(self, want) || !pprof.Recognize(data) {
				t.Errorf("%s: recognised: %t; got %v", c.name, pprof.Recognize(data), self)
			}
		}
	}
}

func TestShape(t *testing.T) {
	p := small()
	s := must(pprof.Read(bytes.NewReader(plain(p)))).Shape()
	if want := (profile.Frame{Name: "main", File: "/src/x.c", Module: "/lib/libc.so.6", Line: 40}); *s.Tree.Frame(1) != want {
		t.Errorf("the first frame is %+v", s.Tree.Frame(1))
	}
	if !maps.Equal(s.Metadata, map[string]string{"host": "n1", "rank": "3", "process": "99", "duration": "1.5"}) ||
		!slices.Equal(s.Metrics, []profile.Metric{{Name: "wall", Unit: "s"}, {Name: "load"}}) ||
		s.Default != 0 || len(s.Locations) != 2 || len(s.Notes) != 2 || s.Notes[0] != p.Comments[0] {
		t.Errorf("got %+v", s)
	}
	p.DefaultSampleType = "load"
	if s = must(pprof.Read(bytes.NewReader(plain(p)))).Shape(); s.Default != 1 {
		t.Error("the file's default is ignored")
	}
}

func TestCorpus(t *testing.T) {
	for name, want := range map[string]map[string]float64{
		"sample/sample.cpu": {"": 1.76, "runtime.mapiternext": 1.28, "main.busyLoop": 0.15, "math.Abs": 0.11},
		"large/large.cpu":   {"": 240.29, "time.Now": 205.17, "time.now": 22.91, "main.next": 8.81},
	} {
		got := flat(must(pprof.Read(bytes.NewReader(must(os.ReadFile(testenv.Corpus(t, "pprof/"+name)))))), "")
		for function, seconds := range want {
			if x := got[function][0]; math.Abs(x-seconds) > 1e-9 {
				t.Errorf("%s: %q has %v s, want %v", name, function, x, seconds)
			}
		}
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	data := zipped(plain(small()))
	for n := range data {
		if _, err := pprof.Read(bytes.NewReader(data[:n])); err == nil {
			t.Errorf("%d of %d bytes were read as a profile", n, len(data))
		}
	}
}

func TestBadFiles(t *testing.T) {
	changed := func(change func(*google.Profile)) []byte {
		p := small()
		change(p)
		return plain(p)
	}
	timed := changed(func(p *google.Profile) { p.TimeNanos = 1 })
	for want, data := range map[string][]byte{
		"calls deep":      changed(func(p *google.Profile) { p.Sample[0].Location = slices.Repeat(p.Location[1:2], pprof.MaxDepth/2+1) }),
		"1 values for 2":  changed(func(p *google.Profile) { p.Sample[3].Value = []int64{1} }),
		"to address":      changed(func(p *google.Profile) { p.Location = p.Location[1:] }),
		"to function":     changed(func(p *google.Profile) { p.Function = nil }),
		"defined twice":   changed(func(p *google.Profile) { p.Location[1].ID = p.Location[0].ID }),
		"frames to drop":  changed(func(p *google.Profile) { p.DropFrames = "(" }),
		"no sample type":  changed(func(p *google.Profile) { p.SampleType = nil }),
		"joined":          slices.Concat(timed, timed),
		"middle of a rec": timed[:21],
	} {
		if _, err := pprof.Read(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, text := range []string{"", "main;f 1\n", "\nmain;f 1\n", "HPCTOOLKITmeta\x04\x00\x00\x00", "{}", string(zipped([]byte("a 1\n")))} {
		if pprof.Recognize([]byte(text)) {
			t.Errorf("%q is taken for a profile", text)
		}
	}
}

func FuzzRead(f *testing.F) {
	p := small()
	p.DropFrames = "dot"
	f.Add(plain(p), true)
	f.Add(zipped(plain(small())), false)
	f.Fuzz(func(t *testing.T, data []byte, lines bool) {
		pprof.Recognize(data)
		if p, err := (pprof.Options{Lines: lines}).Read(bytes.NewReader(data)); err == nil {
			var again bytes.Buffer
			if pprof.Write(&again, p) == nil {
				must(pprof.Read(&again))
			}
		}
	})
}

func BenchmarkReadAndWrite(b *testing.B) {
	data := plain(profilegen.CPU(500_000, 0))
	var p *profile.Profile
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			p = must(pprof.Read(bytes.NewReader(data)))
		}
	})
	b.Run("write", func(b *testing.B) {
		for p = must(pprof.Read(bytes.NewReader(data))); b.Loop(); {
			must(0, pprof.Write(io.Discard, p))
		}
	})
}
