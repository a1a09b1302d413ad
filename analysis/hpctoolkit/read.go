// Package hpctoolkit reads version 4 of HPCToolkit's databases as profiles and as traces.
package hpctoolkit

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/sdekit/sdekit/analysis/internal/inclusive"
	"github.com/sdekit/sdekit/analysis/internal/runinfo"
	"github.com/sdekit/sdekit/analysis/profile"
)

const (
	valueSize = 10 // a metric's id and a float
	entrySize = 12 // a context's id and its first value
	isSummary = 1
)

// Recognize reports whether a file that begins with these bytes is one of a database's.
func Recognize(head []byte) bool {
	tag, ok := bytes.CutPrefix(head, []byte(magic))
	return ok && len(tag) > 4 && tag[4] < ' ' && slices.Contains([]string{"meta", "prof", "ctxt", "trce"}, string(tag[:4]))
}

// Read reads the database in a folder, from its meta.db and profile.db.
func Read(dir string) (*profile.Profile, error) {
	return within(dir, read)
}

// within calls read with a database's meta.db and profile.db.
func within[T any](dir string, read func(metaDB []byte, profiles *file) (*T, error)) (*T, error) {
	metaDB, err := os.ReadFile(filepath.Join(dir, "meta.db"))
	if err != nil {
		return nil, err
	}
	profiles, closer, err := openFile(dir, "profile.db", "prof")
	if err != nil {
		return nil, err
	}
	defer closer.Close()
	result, err := read(metaDB, profiles)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return result, nil
}

func read(metaDB []byte, f *file) (*profile.Profile, error) {
	b := profile.NewBuilder()
	m, err := readMeta(metaDB, b)
	if err != nil {
		return nil, err
	}
	r := reader{file: f, meta: m, builder: b, totals: make([][]total, len(m.columns)), children: make([]float64, len(m.contexts))}
	head := f.section(0, 13)
	for i, record := range f.records(u64(head), u32(head[8:]), uint64(head[12]), 0x2c) {
		if i > 0 && u32(record[0x28:])&isSummary == 0 && f.err == nil {
			r.gather(record)
			r.add(runinfo.AddDistinct(b, r.location(u64(record[0x20:]))))
		}
	}
	if f.err != nil {
		return nil, f.err
	}
	b.Metadata["title"] = m.title
	runinfo.Count(&b.Shape)
	return b.Profile(), nil
}

// A reader takes one profile, which is a location's, at a time.
type reader struct {
	*file
	meta    *meta
	builder *profile.Builder

	values, index []byte
	totals        [][]total // by column
	filled        []uint64  // the columns that have some
	children      []float64 // by context
}

type total struct {
	context int32
	value   float64
}

func (r *reader) location(tuple uint64) profile.Location {
	l := profile.Nowhere
	for _, item := range r.records(tuple+8, u16(r.record(tuple, 2)), 16, 16) {
		if int(item[0]) >= len(r.meta.kinds) {
			r.fail("it is damaged: a location has a level of the unknown kind %d", item[0])
			break
		}
		switch id := int64(u32(item[4:])); r.meta.kinds[item[0]] {
		case "NODE":
			l.Host = fmt.Sprintf("%08x", u64(item[8:]))
		case "RANK":
			l.Rank = id
		case "THREAD":
			l.Thread = id
		case "GPUDEVICE":
			l.Name = fmt.Sprint("gpudevice ", id)
		case "GPUCONTEXT":
			l.GPUContext = id
		case "GPUSTREAM":
			l.Stream = id
		}
	}
	return l
}

// gather sorts a profile's inclusive values by column. Those of contexts that meta.db
// does not list are skipped: their ancestors include them.
func (r *reader) gather(record []byte) {
	r.values = r.array(r.values, u64(record[8:]), u64(record), valueSize)
	r.index = r.array(r.index, u64(record[0x18:]), u32(record[0x10:]), entrySize)
	count := uint64(len(r.values) / valueSize)
	for entry := r.index; len(entry) > 0; entry = entry[entrySize:] {
		from, to := u64(entry[4:]), count
		if len(entry) > entrySize {
			to = u64(entry[entrySize+4:])
		}
		if from > to || to > count || len(entry) > entrySize && u32(entry[entrySize:]) <= u32(entry) {
			r.fail("it is damaged: the index at byte %d is out of order", u64(record[0x18:]))
			return
		}
		context, listed := r.meta.byID[le.Uint32(entry)]
		for v := r.values[from*valueSize : to*valueSize]; listed && len(v) > 0; v = v[valueSize:] {
			id := u16(v)
			if id >= uint64(len(r.totals)) || !r.meta.columns[id].used {
				continue
			}
			x := math.Float64frombits(u64(v[2:]))
			if math.IsNaN(x - x) {
				r.fail("it is damaged: context %d has the value %v", u32(entry), x)
			}
			if len(r.totals[id]) == 0 {
				r.filled = append(r.filled, id)
			}
			r.totals[id] = append(r.totals[id], total{context, x})
		}
	}
}

// add takes each context's children from its total. The database's own exclusive
// values do not add up: they repeat on a function, its loops and its lines.
func (r *reader) add(location int32) {
	contexts := r.meta.contexts
	for _, id := range r.filled {
		totals, column := r.totals[id], r.meta.columns[id]
		for _, t := range totals {
			if t.context != 0 {
				r.children[contexts[t.context].parent] += t.value
			}
		}
		for _, t := range totals {
			r.builder.Add(column.metric, contexts[t.context].node, location, inclusive.Self(t.value, r.children[t.context])/column.perUnit)
		}
		for _, t := range totals {
			r.children[contexts[t.context].parent] = 0
		}
		r.totals[id] = totals[:0]
	}
	r.filled = r.filled[:0]
}
