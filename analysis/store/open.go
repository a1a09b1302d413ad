package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A Store is a [profile.Source] on disk. It holds its shape in memory, and no file open.
type Store struct {
	dir       string
	files     fs.FS
	parts     []*part
	shape     profile.Shape
	ids       []int64 // by node
	nodes     map[int64]profile.Node
	locations map[int64]int32
}

type part struct {
	manifest
	store     *Store
	name      string
	metrics   []int   // the store's index of each
	locations []int32 // the same, by row
}

// Is reports whether a path is a folder that has a part of a store, whole or not.
func Is(dir string) bool {
	names, _ := partNames(os.DirFS(dir))
	return len(names) > 0
}

func partNames(files fs.FS) (names []string, err error) {
	entries, err := fs.ReadDir(files, ".")
	for _, entry := range entries {
		// Whatever a file manager appends to the name of a copy, SQL's part-* finds it too.
		id, found := strings.CutPrefix(entry.Name(), partPrefix)
		if found && !entry.Type().IsRegular() && len(id)-len(strings.TrimLeft(id, "0123456789abcdef")) >= 2*len(digest{}) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Open reads the contexts and locations of the store in a folder, and none of its values.
func Open(dir string) (*Store, error) { return open(dir, os.DirFS(dir)) }

func open(dir string, files fs.FS) (*Store, error) {
	s, err := openManifests(dir, files)
	if err != nil {
		return nil, err
	}
	s.shape.Tree, s.ids = profile.NewTree(), []int64{0}
	s.nodes = map[int64]profile.Node{0: profile.Root}
	shared := false
	for _, p := range s.parts {
		before := int32(len(s.shape.Locations))
		if err := errors.Join(p.read(contextsFile, s.addContexts), p.read(locationsFile, p.addLocations)); err != nil {
			return nil, err
		}
		shared = shared || slices.ContainsFunc(p.locations, func(l int32) bool { return l < before })
	}
	if shared {
		s.shape.Notes = append(s.shape.Notes, "some locations are in several parts of the store, and their values are added")
	}
	if len(s.parts) > 1 {
		if _, err := s.digests(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func openManifests(dir string, files fs.FS) (*Store, error) {
	s := &Store{dir: dir, files: files}
	var all description
	names, err := partNames(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	} else if len(names) == 0 {
		return nil, fmt.Errorf("%s is not a store: it has no part", dir)
	}
	for _, name := range names {
		p := &part{store: s, name: name}
		if p.manifest, err = readManifest(files, name); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		if p.metrics, err = all.add(p.description); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", dir, name, err)
		}
		s.parts = append(s.parts, p)
	}
	s.shape = profile.Shape{Default: all.Default, Metadata: all.Metadata, Notes: all.Notes}
	for _, m := range all.Metrics {
		s.shape.Metrics = append(s.shape.Metrics, profile.Metric(m))
	}
	return s, nil
}

// Shape implements [profile.Source].
func (s *Store) Shape() *profile.Shape { return &s.shape }

func (s *Store) addContexts(t table) (err error) {
	ids, parents := wholeColumn(t, "id", parquet.Value.Int64, &err), wholeColumn(t, "parent", parquet.Value.Int64, &err)
	kinds, names := wholeColumn(t, "kind", kindOf, &err), wholeColumn(t, "name", texts(), &err)
	files, modules := wholeColumn(t, "file", texts(), &err), wholeColumn(t, "module", texts(), &err)
	lines := wholeColumn(t, "line", parquet.Value.Int32, &err)
	tree := s.shape.Tree
	for i := 1; i < len(ids) && err == nil; i++ {
		parent, found := s.nodes[parents[i]]
		if !found || kinds[i] > profile.Entry {
			return fmt.Errorf("it is damaged: context %d has an unknown parent or kind", ids[i])
		}
		node := tree.Child(parent, tree.Intern(profile.Frame{Name: names[i], File: files[i], Module: modules[i], Line: lines[i], Kind: kinds[i]}))
		if _, known := s.nodes[ids[i]]; !known && int(node) == len(s.ids) {
			s.nodes[ids[i]], s.ids = node, append(s.ids, ids[i])
		} else if int(node) == len(s.ids) || s.ids[node] != ids[i] {
			return fmt.Errorf("the id %d of a context of %q does not stand for one path", ids[i], names[i])
		}
	}
	return err
}

func kindOf(v parquet.Value) (kind profile.Kind) {
	for kind <= profile.Entry && kind.String() != string(v.ByteArray()) {
		kind++
	}
	return kind
}

func (p *part) addLocations(t table) (err error) {
	level := func(name string) []int64 {
		return wholeColumn(t, name, func(v parquet.Value) int64 {
			if v.IsNull() {
				return profile.None
			}
			return v.Int64()
		}, &err)
	}
	ids, hosts, names := wholeColumn(t, "id", parquet.Value.Int64, &err), wholeColumn(t, "host", texts(), &err), wholeColumn(t, "name", texts(), &err)
	ranks, threads, contexts, streams := level("rank"), level("thread"), level("gpucontext"), level("gpustream")
	if err != nil {
		return err
	}
	s := p.store
	if s.locations == nil {
		s.locations = make(map[int64]int32, len(ids))
	}
	s.shape.Locations, p.locations = slices.Grow(s.shape.Locations, len(ids)), make([]int32, len(ids))
	for i, id := range ids {
		l := profile.Location{Host: hosts[i], Name: names[i], Rank: ranks[i], Thread: threads[i], GPUContext: contexts[i], Stream: streams[i]}
		index, known := s.locations[id]
		if !known {
			index = int32(len(s.shape.Locations))
			s.locations[id], s.shape.Locations = index, append(s.shape.Locations, l)
		} else if other := s.shape.Locations[index]; other != l {
			return fmt.Errorf("the locations %q and %q have the same id", l, other)
		}
		p.locations[i] = index
	}
	return nil
}

func digestOf(v parquet.Value) digest { return digest(v.ByteArray()) }

// digests returns the part that holds each input. None may be in two.
func (s *Store) digests() (map[digest]*part, error) {
	holders := map[digest]*part{}
	for _, p := range s.parts {
		err := p.read(inputsFile, func(t table) (err error) {
			for i, d := range wholeColumn(t, "digest", digestOf, &err) {
				if other := holders[d]; other != nil {
					return fmt.Errorf("%s was also merged into %s, and would count twice; remove one of the two parts",
						wholeColumn(t, "path", texts(), &err)[i], other.name)
				}
				holders[d] = p
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return holders, nil
}

// inputs lists what the store was made from.
func (s *Store) inputs() (rows []inputRow, err error) {
	for i := 0; i < len(s.parts) && err == nil; i++ {
		err = s.parts[i].read(inputsFile, func(t table) (err error) {
			digests, paths := wholeColumn(t, "digest", digestOf, &err), wholeColumn(t, "path", texts(), &err)
			for i, metadata := range wholeColumn(t, "metadata", texts(), &err) {
				rows = append(rows, inputRow{digests[i], paths[i], metadata})
			}
			return err
		})
	}
	return rows, err
}
