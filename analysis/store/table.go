package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

// A tableWriter writes one Parquet file.
type tableWriter[Row any] struct {
	*parquet.GenericWriter[Row]
	file *os.File
}

func createTable[Row any](dir, name string, options ...parquet.WriterOption) (tableWriter[Row], error) {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return tableWriter[Row]{}, err
	}
	return tableWriter[Row]{parquet.NewGenericWriter[Row](file, options...), file}, nil
}

func (t tableWriter[Row]) add(rows ...Row) error {
	_, err := t.Write(rows)
	return err
}

// finish puts the whole table on the disk, and notes its size.
func (t tableWriter[Row]) finish(m *manifest) error {
	err := t.Close()
	size, seekErr := t.file.Seek(0, io.SeekCurrent)
	m.Sizes[filepath.Base(t.file.Name())] = size
	return cmp.Or(err, seekErr, t.file.Sync(), t.file.Close())
}

// A table is a Parquet file that is open for reading.
type table struct{ *parquet.File }

// readAhead is small, since a query may want one page of a column. Larger pages are read at once.
const readAhead = 512

// read opens one of the part's tables for the length of a call.
func (p *part) read(name string, use func(table) error) (err error) {
	name = path.Join(p.name, name)
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", filepath.Join(p.store.dir, name), err)
		}
	}()
	file, err := p.store.files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	defer survive(&err)
	f, err := parquet.OpenFile(file.(io.ReaderAt), p.Sizes[path.Base(name)],
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readAhead))
	if err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return use(table{f})
}

// A callersPanic came from a visitor, and not from a file.
type callersPanic struct{ value any }

// survive turns the panics with which the Parquet library meets some damaged files into errors.
func survive(err *error) {
	switch r := recover().(type) {
	case nil:
	case callersPanic:
		panic(r.value)
	default:
		*err = fmt.Errorf("it is damaged: %v", r)
	}
}

func (t table) chunk(group int, column string) (parquet.ColumnChunk, error) {
	leaf, found := t.Schema().Lookup(column)
	if !found || group >= len(t.RowGroups()) {
		return nil, fmt.Errorf("it is damaged: it has no column %q in row group %d", column, group)
	}
	return t.RowGroups()[group].ColumnChunks()[leaf.ColumnIndex], nil
}

// column appends one column of a row group to a list.
func column[T any](t table, group int, name string, list []T, convert func(parquet.Value) T) ([]T, error) {
	chunk, err := t.chunk(group, name)
	if err != nil {
		return nil, err
	}
	values := parquet.NewColumnChunkValueReader(chunk)
	defer values.Close()
	var batch [256]parquet.Value
	want := int64(len(list)) + t.RowGroups()[group].NumRows()
	for err == nil && int64(len(list)) <= want {
		var n int
		n, err = values.ReadValues(batch[:])
		for _, v := range batch[:n] {
			list = append(list, convert(v))
		}
	}
	if !errors.Is(err, io.EOF) || int64(len(list)) != want {
		return nil, fmt.Errorf("it is damaged: column %q has %d of %d rows: %w", name, len(list), want, cmp.Or(err, fs.ErrInvalid))
	}
	return list, nil
}

// wholeColumn reads a column of all row groups, unless *err is set already.
func wholeColumn[T any](t table, name string, convert func(parquet.Value) T, err *error) (list []T) {
	for group := 0; group < len(t.RowGroups()) && *err == nil; group++ {
		list, *err = column(t, group, name, list, convert)
	}
	return list
}

// texts returns a conversion to strings that shares the text of equal neighbours.
func texts() func(parquet.Value) string {
	var last string
	return func(v parquet.Value) string {
		if text := v.ByteArray(); string(text) != last {
			last = string(text)
		}
		return last
	}
}
