package store

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A partWriter writes one part. It keeps the tree and its sums, and streams the rest.
type partWriter struct {
	manifest
	dir          string
	digest       digest // of all inputs, in any order
	tree         *profile.Tree
	ids          []int64 // by node
	series       []*series
	pending      int // cells
	locationRows int

	values    tableWriter[valueRow]
	locations tableWriter[locationRow]
	inputs    tableWriter[inputRow]

	// Room that is used again.
	key    key
	page   []valueRow
	sorted []cell
	places []int
}

// A placement says where an input's contexts and locations are in the part.
type placement struct {
	nodes     []profile.Node
	locations []int64
	firstRow  int
	share     float64 // of the merge that is done once the cells in hand are
}

const (
	streamedRows = 64 << 10 // in a row group of locations or inputs
	storeSlice   = 2 << 20  // cells of a store that are in memory at once, roughly
)

func newPartWriter(dir string) (*partWriter, error) {
	w := &partWriter{manifest: manifest{Version: version, Sizes: map[string]int64{}}, dir: dir, tree: profile.NewTree(), ids: []int64{0}}
	var errs [3]error
	w.values, errs[0] = createTable[valueRow](dir, valuesFile, parquet.DataPageStatistics(false), parquet.WriteBufferSize(1<<20))
	w.locations, errs[1] = createTable[locationRow](dir, locationsFile, parquet.MaxRowsPerRowGroup(streamedRows))
	w.inputs, errs[2] = createTable[inputRow](dir, inputsFile, parquet.MaxRowsPerRowGroup(streamedRows))
	return w, cmp.Or(errs[:]...)
}

// abandon closes the files that finish has not.
func (w *partWriter) abandon() {
	for _, file := range []*os.File{w.values.file, w.locations.file, w.inputs.file} {
		_ = file.Close()
	}
}

// add writes the nth of so many inputs.
func (w *partWriter) add(ctx context.Context, in *input, nth, of int) error {
	shape := in.source.Shape()
	metrics, err := w.description.add(describe(shape))
	if err != nil {
		return err
	}
	for len(w.series) < len(w.Metrics) {
		w.series = append(w.series, new(series))
	}
	for _, row := range in.rows {
		for i, b := range row.Digest {
			w.digest[i] ^= b
		}
	}
	at := &placement{nodes: w.graft(shape.Tree), firstRow: w.locationRows}
	if at.locations, err = w.addLocations(in.locations); err != nil {
		return err
	}
	count, step := len(in.locations), len(in.locations)
	if in.cells == nil {
		step = max(1, storeSlice/shape.Tree.Len())
	}
	for first := 0; first < count; first += step {
		end := min(first+step, count)
		at.share = (float64(nth) + float64(end)/float64(count)) / float64(of)
		for from, to := range metrics {
			var cells []cell
			if in.cells != nil {
				cells = in.cells[from]
			} else if cells, err = cellsOf(in.source, from, first, end); err != nil {
				return err
			}
			if err := cmp.Or(w.addCells(to, cells, at), context.Cause(ctx)); err != nil {
				return err
			}
		}
	}
	return w.inputs.add(in.rows...)
}

func (w *partWriter) graft(tree *profile.Tree) []profile.Node {
	nodes := w.tree.Graft(tree)
	for n := profile.Node(len(w.ids)); int(n) < w.tree.Len(); n++ {
		w.key = w.key[:0].number(w.ids[w.tree.Parent(n)]).frame(*w.tree.Frame(n))
		w.ids = append(w.ids, w.key.id())
	}
	return nodes
}

func (w *partWriter) addLocations(locations []profile.Location) ([]int64, error) {
	level := func(n *int64) *int64 {
		if *n == profile.None {
			return nil
		}
		return n
	}
	ids, rows := make([]int64, len(locations)), make([]locationRow, len(locations))
	for i := range locations {
		l := &locations[i]
		l.Host, l.Name = validText(l.Host), validText(l.Name)
		w.key = w.key[:0].location(*l)
		ids[i] = w.key.id()
		rows[i] = locationRow{ids[i], l.Host, l.Name, level(&l.Rank), level(&l.Thread), level(&l.GPUContext), level(&l.Stream)}
	}
	w.locationRows += len(rows)
	return ids, w.locations.add(rows...)
}

// finish completes the part, and returns the name that its folder is to have.
func (w *partWriter) finish() (string, error) {
	if len(slices.Compact(slices.Sorted(slices.Values(w.ids)))) < len(w.ids) {
		return "", errors.New("two call paths have the same 64-bit id")
	}
	for metric := range w.series {
		if err := w.flush(metric); err != nil {
			return "", err
		}
	}
	m := &w.manifest
	if err := cmp.Or(w.values.finish(m), w.locations.finish(m), w.inputs.finish(m), w.writeSums(), w.writeContexts()); err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(w.dir, manifestFile))
	if err != nil {
		return "", err
	}
	return partPrefix + hex.EncodeToString(w.digest[:]), cmp.Or(json.NewEncoder(file).Encode(m), file.Sync(), file.Close())
}

func (w *partWriter) writeSums() error {
	t, err := createTable[sumRow](w.dir, sumsFile)
	if err != nil {
		return err
	}
	var rows []sumRow
	for metric, s := range w.series {
		self := append(s.sums, make([]float64, w.tree.Len()-len(s.sums))...) //nolint:gocritic // the series is done with
		rows = rows[:0]
		for n, total := range w.tree.Totals(self) {
			if n == 0 || total != 0 || self[n] != 0 { // the root keeps the row group from being empty
				rows = append(rows, sumRow{w.Metrics[metric].Name, w.ids[n], self[n], total})
			}
		}
		err = cmp.Or(err, t.add(rows...), t.Flush())
	}
	return cmp.Or(err, t.finish(&w.manifest))
}
