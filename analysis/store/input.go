package store

import (
	"crypto/sha256"
	"encoding/json"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// An input is a profile that is ready to be written.
type input struct {
	path      string
	source    profile.Source
	rows      []inputRow         // several if it is a store
	locations []profile.Location // a copy, which the writer may change
	cells     [][]cell           // by metric; nil for a store, which is read a slice at a time
}

type cell struct {
	node        profile.Node
	location    int32
	self, total float64
}

// prepare does all the work on an input that needs no other.
func prepare(path string, options MergeOptions) (*input, error) {
	source, err := options.Open(path)
	if err != nil {
		return nil, err
	}
	if closer, ok := source.(io.Closer); ok {
		defer closer.Close() // it was only read
	}
	in := &input{path: path, source: source}
	stored, isStore := source.(*Store)
	if isStore {
		in.rows, err = stored.inputs()
	} else {
		in.rows, err = identify(path, source)
	}
	if err == nil && options.Reduce != nil {
		in.source, err = options.Reduce(source)
	}
	if err != nil {
		return nil, in.blame(err)
	}
	shape := in.source.Shape()
	if in.locations = slices.Clone(shape.Locations); isStore {
		return in, nil
	}
	in.cells = make([][]cell, len(shape.Metrics))
	for metric := range in.cells {
		if in.cells[metric], err = cellsOf(in.source, metric, 0, len(in.locations)); err != nil {
			return nil, in.blame(err)
		}
	}
	return in, nil
}

// identify digests what a profile says, so that a copy is known under any name. Only its
// file tells apart one that does not say where it was measured, since two may measure just the same.
func identify(path string, source profile.Source) ([]inputRow, error) {
	shape := source.Shape()
	metadata, err := json.Marshal(shape.Metadata)
	if err != nil {
		return nil, err
	}
	k := key(nil).text(string(metadata))
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(absolute); err == nil { // an input need not be a file
		absolute = target
	}
	hasHost := slices.ContainsFunc(shape.Locations, func(l profile.Location) bool { return l.Host != "" })
	for _, l := range shape.Locations {
		if !hasHost && (l.Rank == profile.None || l.Name != "") {
			l.Name = absolute // in place of the path as it was typed
		}
		k = k.location(l)
	}
	for _, f := range shape.Tree.Frames() {
		k = k.frame(f)
	}
	for n := profile.Node(1); int(n) < shape.Tree.Len(); n++ {
		k = k.number(int64(shape.Tree.Parent(n))).number(int64(shape.Tree.FrameID(n)))
	}
	hash := sha256.New()
	hash.Write(k)
	for metric, m := range shape.Metrics {
		hash.Write(k[:0].text(m.Name).text(m.Unit))
		err := source.Scan(profile.Selection{Metric: metric}, func(b *profile.Block) error {
			k = k[:0].number(int64(b.Node)).number(int64(len(b.Locations)))
			for i, l := range b.Locations {
				k = k.number(int64(l)).number(int64(math.Float64bits(b.Self[i])))
			}
			hash.Write(k)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return []inputRow{{digest(hash.Sum(nil)), validText(path), string(metadata)}}, nil
}

// cellsOf returns a metric's values at the locations from first to end-1, in the order of those.
func cellsOf(source profile.Source, metric, first, end int) ([]cell, error) {
	selection := profile.Selection{Metric: metric}
	if end-first < len(source.Shape().Locations) {
		for l := first; l < end; l++ {
			selection.Locations = append(selection.Locations, int32(l))
		}
	}
	cells := make([]cell, 0, source.Shape().Tree.Len())
	next := make([]int, end-first+1)
	err := source.Scan(selection, func(b *profile.Block) error {
		for i, l := range b.Locations {
			cells = append(cells, cell{b.Node, l, b.Self[i], b.Total[i]})
			next[int(l)-first+1]++
		}
		return nil
	})
	if err != nil || end-first == 1 {
		return cells, err
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	sorted := make([]cell, len(cells))
	for _, c := range cells {
		at := &next[int(c.location)-first]
		sorted[*at] = c
		*at++
	}
	return sorted, nil
}
