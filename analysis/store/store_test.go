package store

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/query"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "20") // each writes several stores; the command line can raise it
	m.Run()
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func numbered(open func(i int) (profile.Source, error)) MergeOptions {
	return MergeOptions{Open: func(path string) (profile.Source, error) {
		i, _ := strconv.Atoi(path)
		return open(i)
	}}
}

func names(n int) (paths []string) {
	for i := range n {
		paths = append(paths, strconv.Itoa(i))
	}
	return paths
}

func tryMerge(dir string, sources ...profile.Source) (MergeReport, error) {
	return Merge(context.Background(), dir, names(len(sources)), numbered(func(i int) (profile.Source, error) { return sources[i], nil }))
}

func merged(t rapid.TB, dir string, sources ...profile.Source) *Store {
	t.Helper()
	_, err := tryMerge(dir, sources...)
	must(t, err)
	s, err := Open(dir)
	must(t, err)
	return s
}

func same(t rapid.TB, got, want profile.Source) {
	t.Helper()
	gotSelf, gotTotal := profiletest.Cells(t, got)
	wantSelf, wantTotal := profiletest.Cells(t, want)
	if !maps.Equal(gotSelf, wantSelf) || !maps.Equal(gotTotal, wantTotal) || !maps.Equal(sums(t, got), sums(t, want)) {
		t.Fatalf("got  %v\nwant %v\nsums %v\nwant %v", gotSelf, wantSelf, sums(t, got), sums(t, want))
	}
}

func sums(t rapid.TB, s profile.Source) map[string]float64 {
	byPath := map[string]float64{}
	for metric, m := range s.Shape().Metrics {
		self, err := s.Sum(metric, nil)
		must(t, err)
		for n, x := range self {
			byPath[m.Name+" "+profiletest.Path(s.Shape().Tree, profile.Node(n))] = x
		}
	}
	return byPath
}

func TestOrderAndPartsDoNotMatter(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var sources []profile.Source
		for i := range rapid.IntRange(2, 4).Draw(r, "inputs") {
			p := profiletest.Draw(r)
			p.Shape().Metadata["run"] = strconv.Itoa(i) // or two equal draws would be one input
			sources = append(sources, p)
		}
		union, err := profile.Union(sources...)
		must(r, err)
		same(r, merged(r, t.TempDir(), rapid.Permutation(sources).Draw(r, "order")...), union)

		dir, other, cut := t.TempDir(), t.TempDir(), rapid.IntRange(1, len(sources)-1).Draw(r, "cut")
		merged(r, dir, sources[:cut]...)
		merged(r, other, sources[cut:]...)
		must(r, os.CopyFS(dir, os.DirFS(other)))
		parts, err := Open(dir)
		must(r, err)
		same(r, parts, union)
		same(r, merged(r, t.TempDir(), parts), union)
	})
}

// ranks is a store of one input a rank, each with most of so many functions.
func ranks(t *testing.T, count, functions int) string {
	dir := t.TempDir()
	_, err := Merge(t.Context(), dir, names(count), numbered(func(rank int) (profile.Source, error) {
		b, random := profile.NewBuilder(), rand.New(rand.NewPCG(1, uint64(rank)))
		metric, location := b.AddMetric(profile.Metric{Name: "time", Unit: "s"}), b.AddLocation(profiletest.Rank(rank))
		for i := range functions {
			node := b.Tree.Child(profile.Node(i/4), b.Tree.Intern(profile.Frame{Name: "f" + strconv.Itoa(i)}))
			if random.IntN(10) > 0 {
				b.Add(metric, node, location, float64(random.Int64N(1<<40)))
			}
		}
		return b.Profile(), nil
	}))
	must(t, err)
	return dir
}

func TestASliceIsTheSameCutOfAFullRead(t *testing.T) {
	s, err := Open(ranks(t, 300, 80))
	must(t, err)
	if groups := len(s.parts[0].Groups); groups < 3 {
		t.Fatalf("the store has only %d row groups", groups)
	}
	type place struct {
		node     profile.Node
		location int32
	}
	read := func(selection profile.Selection) map[place][2]float64 {
		cells := map[place][2]float64{}
		must(t, s.Scan(selection, func(b *profile.Block) error {
			for i, l := range b.Locations {
				cells[place{b.Node, l}] = [2]float64{b.Self[i], b.Total[i]}
			}
			return nil
		}))
		return cells
	}
	all := read(profile.Selection{})
	rapid.Check(t, func(t *rapid.T) {
		selection := profile.Selection{
			Nodes:     slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.Map(rapid.IntRange(0, 80), func(n int) profile.Node { return profile.Node(n) }), rapid.ID).Draw(t, "nodes"))),
			Locations: slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.Int32Range(0, 299), rapid.ID).Draw(t, "locations"))),
		}
		want := maps.Clone(all)
		maps.DeleteFunc(want, func(p place, _ [2]float64) bool {
			return selection.Nodes != nil && !slices.Contains(selection.Nodes, p.node) || selection.Locations != nil && !slices.Contains(selection.Locations, p.location)
		})
		if got := read(selection); !maps.Equal(got, want) {
			t.Fatalf("the slice has %d cells, and the cut %d", len(got), len(want))
		}
	})
}

// counted counts the bytes that are read from a folder.
type counted struct {
	fs.FS
	bytes *int
}

type countedFile struct {
	fs.File
	bytes *int
}

func (c counted) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(c.FS, name) }

func (c counted) Open(name string) (fs.File, error) {
	f, err := c.FS.Open(name)
	return countedFile{f, c.bytes}, err
}

func (f countedFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	*f.bytes += n
	return n, err
}

func (f countedFile) ReadAt(p []byte, at int64) (int, error) {
	n, err := f.File.(io.ReaderAt).ReadAt(p, at)
	*f.bytes += n
	return n, err
}

func TestNarrowQueriesReadUnderFivePercent(t *testing.T) {
	dir := ranks(t, 5000, 200)
	for _, q := range []query.Query{{Locations: "rank(3210)"}, {Contexts: "function(f77)"}, {Locations: "summary"}} {
		read, size := 0, int64(0)
		s, err := open(dir, counted{os.DirFS(dir), &read})
		must(t, err)
		rows, err := query.Run(s, q)
		for _, n := range s.parts[0].Sizes {
			size += n
		}
		share := float64(read) / float64(size)
		t.Logf("%+v: %d rows, from %.2f%% of %d bytes", q, len(rows), 100*share, size)
		if err != nil || len(rows) < 150 || share >= 0.05 {
			t.Errorf("too few rows or too many bytes, or %v", err)
		}
	}
}

// sample has something of everything that the format holds.
func sample(rank int64) profile.Source {
	b := profile.NewBuilder()
	visits, time := b.AddMetric(profile.Metric{Name: "visits"}), b.AddMetric(profile.Metric{Name: "time", Unit: "s"})
	b.Default, b.Notes, b.Metadata = time, []string{"3 samples were lost"}, map[string]string{"program": "grid", "pid": fmt.Sprint(70 + rank)}
	thread := b.AddLocation(profile.Location{Host: "n1", Rank: rank, GPUContext: profile.None, Stream: profile.None})
	stream := b.AddLocation(profile.Location{Name: "copy", Rank: rank, Thread: profile.None, GPUContext: 1, Stream: 7})
	node := profile.Root
	for i, f := range []profile.Frame{{Name: "main", File: "grid.c", Line: 3}, {Name: "loop at grid.c:52", File: "grid.c", Module: "grid", Line: 52, Kind: profile.Loop}, {Name: "größe"}, {Name: "main"}} {
		node = b.Tree.Child(node, b.Tree.Intern(f))
		b.Add(time, node, thread, float64(rank+1)/4*float64(i))
	}
	b.Add(visits, node, stream, 5)
	return b.Profile()
}

const fixture = "testdata/v1"

// The fixture is never written again: users have such stores.
func TestVersion1StaysReadableAndJoinsNewParts(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixture)))
	s := merged(t, dir, sample(2))
	want, err := profile.Union(sample(0), sample(1), sample(2))
	must(t, err)
	same(t, s, want)
	got := s.Shape()
	if !slices.Equal(got.Tree.Frames(), want.Shape().Tree.Frames()) || len(got.Locations) != 6 || got.Metrics[got.Default].Name != "time" ||
		!maps.Equal(got.Metadata, map[string]string{"program": "grid"}) || !slices.Equal(got.Notes, []string{"3 samples were lost"}) {
		t.Errorf("the shape is %+v", got)
	}
	if id := key(nil).location(got.Locations[0]).id(); !slices.Contains(slices.Collect(maps.Keys(s.locations)), id) || len(s.parts) != 2 {
		t.Error("the ids of locations have changed")
	}
}

func TestNothingCountsTwice(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	merged(t, dir, sample(0))
	if report, err := tryMerge(dir, sample(0), sample(1), sample(1)); err != nil || !slices.Equal(report.Skipped, []string{"0", "2"}) {
		t.Errorf("got %+v, %v", report, err)
	}
	overlapping := merged(t, other, sample(1), sample(2))
	if _, err := tryMerge(dir, overlapping); err == nil || !strings.Contains(err.Error(), "count twice") {
		t.Errorf("merging a store that overlaps gives %v", err)
	}
	must(t, os.CopyFS(dir, os.DirFS(other)))
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "count twice") {
		t.Errorf("parts that overlap give %v", err)
	}
}

func TestAFailedMergeChangesNothing(t *testing.T) {
	parent := t.TempDir()
	merged(t, filepath.Join(parent, "old"), sample(0))
	must(t, os.WriteFile(filepath.Join(parent, "notes.txt"), nil, 0o666))
	before := slices.Sorted(maps.Keys(inMemory(t, parent)))
	for _, dir := range []string{"old", "new/store", "."} {
		for _, interrupt := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := Merge(ctx, filepath.Join(parent, dir), names(9), numbered(func(i int) (profile.Source, error) {
				if i == 5 && !interrupt {
					return nil, io.ErrUnexpectedEOF
				} else if i == 5 {
					cancel()
				}
				return sample(int64(i)), nil
			}))
			cancel()
			if after := slices.Sorted(maps.Keys(inMemory(t, parent))); err == nil || !slices.Equal(after, before) {
				t.Errorf("into %s: %v, leaving %q", dir, err, after)
			}
		}
	}
}

func inMemory(t rapid.TB, dir string) fstest.MapFS {
	files := fstest.MapFS{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if files[path] = (&fstest.MapFile{Mode: e.Type()}); err == nil && !e.IsDir() {
			files[path].Data, err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	delete(files, ".")
	return files
}

func readAll(files fs.FS) error {
	s, err := open("store", files)
	if err != nil {
		return err
	}
	for metric := range s.shape.Metrics {
		_, sumErr := s.Sum(metric, nil)
		err = errors.Join(err, sumErr, s.Scan(profile.Selection{Metric: metric}, func(*profile.Block) error { return nil }))
	}
	return err
}

func TestDamageIsNamed(t *testing.T) {
	parts, _ := partNames(os.DirFS(fixture))
	in := func(name string) string { return parts[0] + "/" + name }
	for want, damage := range map[string]func(fstest.MapFS){
		"has no part.json":            func(f fstest.MapFS) { delete(f, in(manifestFile)) },
		"has no sums.parquet":         func(f fstest.MapFS) { delete(f, in(sumsFile)) },
		"values.parquet has":          func(f fstest.MapFS) { f[in(valuesFile)].Data = f[in(valuesFile)].Data[:100] },
		"version 2":                   func(f fstest.MapFS) { f[in(manifestFile)].Data = []byte(`{"sizes":7,"version":2}`) },
		"sums.parquet: it is damaged": func(f fstest.MapFS) { clear(f[in(sumsFile)].Data[4:200]) },
	} {
		files := inMemory(t, fixture)
		damage(files)
		if err := readAll(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	whole := inMemory(f, fixture)
	paths := slices.Sorted(maps.Keys(whole))[1:]
	for i := range paths {
		f.Add(uint8(i), uint16(60*i), []byte{0xff, 1})
	}
	f.Fuzz(func(_ *testing.T, file uint8, at uint16, patch []byte) {
		files, path := maps.Clone(whole), paths[int(file)%len(paths)]
		data := slices.Clone(files[path].Data)
		copy(data[int(at)%len(data):], patch)
		files[path] = &fstest.MapFile{Data: data}
		_ = readAll(files)
	})
}
