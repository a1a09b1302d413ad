package hpctoolkit

import (
	"bytes"
	"maps"
	"math"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
)

// An image is a file being built, whose parts are added before those that point at them.
type image []byte

func newImage(tag string) image { return append(image(magic+tag+"\x04\x00"), make([]byte, 64)...) }

func (f *image) words(words ...uint64) (at uint64) {
	at = uint64(len(*f))
	for _, w := range words {
		*f = le.AppendUint64(*f, w)
	}
	return at
}

func (f *image) text(s string) (at uint64) {
	at = uint64(len(*f))
	*f = append(*f, s+"\x00"...)
	return at
}

func (f *image) section(n int, words ...uint64) {
	at := f.words(words...)
	le.PutUint64((*f)[0x18+16*n:], at)
}

// smallDatabase has a thread of 5 s on rank 7, with 3 in a call and 1 in a context that is not listed.
func smallDatabase() (metaDB, profileDB []byte) {
	m := newImage("meta")
	m.section(generalSection, m.text("title"))
	m.section(kindsSection, m.words(m.text("RANK")), 1)
	instance := m.words(m.words(0, executionScope), 0)
	m.section(metricsSection, m.words(m.text("CPUTIME (sec)"), instance, 0, 1), 1|32<<32|16<<40)
	function := m.words(m.text("PMPI_Send [libmpi.so]"), 0, 0, 0, 0)
	call := m.words(0, 0, 2|hasFunction<<32|1<<56, 0, function)
	m.section(contextsSection, m.words(40, call, 1, m.text("main thread")), 1|32<<16)

	p := newImage("prof")
	values, index := p.words(), []byte{}
	for id, x := range []float64{5, 5, 3, 1} {
		p = le.AppendUint64(le.AppendUint16(p, 0), math.Float64bits(x))
		index = le.AppendUint64(le.AppendUint32(index, uint32(id)), uint64(id))
	}
	indexAt, tuple := p.text(string(index)), p.words(1, 7<<32, 0)
	p.section(0, p.words(0, 0, 0, 0, 0, isSummary, 4, values, 4, indexAt, tuple, 0), 2|48<<32)
	return append(m, "_meta.db"...), append(p, "_prof.db"...)
}

func readBytes(metaDB, profileDB []byte) (*profile.Profile, error) {
	return read(metaDB, newFile("profile.db", "prof", bytes.NewReader(profileDB), int64(len(profileDB))))
}

func TestSmallDatabase(t *testing.T) {
	metaDB, profileDB := smallDatabase()
	p, err := readBytes(metaDB, profileDB)
	if err != nil {
		t.Fatal(err)
	}
	want := map[profiletest.Cell]float64{
		{Metric: "CPUTIME", Path: "main thread", Location: profiletest.Rank(7)}:          2,
		{Metric: "CPUTIME", Path: "main thread;MPI_Send", Location: profiletest.Rank(7)}: 3,
	}
	if got, _ := profiletest.Cells(t, p); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for n := range metaDB {
		if _, err := readBytes(metaDB[:n], profileDB); err == nil {
			t.Errorf("meta.db was read from %d bytes", n)
		}
	}
	for n := range profileDB {
		if _, err := readBytes(metaDB, profileDB[:n]); err == nil {
			t.Errorf("profile.db was read from %d bytes", n)
		}
	}
}

func FuzzRead(f *testing.F) {
	metaDB, profileDB := smallDatabase()
	f.Add(metaDB, profileDB)
	f.Add(metaDB[:len(metaDB)/2], profileDB)
	f.Add(metaDB, profileDB[:len(profileDB)/2])
	f.Fuzz(func(t *testing.T, metaDB, profileDB []byte) {
		if p, err := readBytes(metaDB, profileDB); err == nil {
			profiletest.Cells(t, p)
		}
	})
}
