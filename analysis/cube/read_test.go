package cube

import (
	"archive/tar"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"maps"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
)

const smallAnchor = `<cube><metric id="0" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>DOUBLE</dtype><uom>sec</uom></metric>
<region id="0"><name>main</name></region><region id="1"><name>solve</name></region>
<cnode id="0" calleeId="0"><cnode id="1" calleeId="1"/></cnode>
<locationgroup><rank>3</rank><location Id="0"><rank>0</rank></location></locationgroup></cube>`

// smallMetric gives main 5 s, of which solve has 3.
func smallMetric(order binary.ByteOrder, zipped bool) (index, data []byte) {
	put := func(head string, values ...any) []byte {
		b := []byte(head)
		for _, v := range values {
			b, _ = binary.Append(b, order, v)
		}
		return b
	}
	index = put("CUBEX.INDEX", uint32(1), uint16(0), uint8(1), []uint32{2, 0, 1})
	if !zipped {
		return index, put("CUBEX.DATA", 5.0, 3.0)
	}
	var block bytes.Buffer
	z := zlib.NewWriter(&block)
	_, _ = z.Write(put("", 5.0, 3.0))
	_ = z.Close()
	return index, put("ZCUBEX.DATA", []uint64{1, 0, 0, uint64(block.Len())}, block.Bytes())
}

func pack(anchor string, index, data []byte) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive) // which cannot fail, in memory
	for i, content := range [][]byte{[]byte(anchor), index, data} {
		_ = w.WriteHeader(&tar.Header{Name: []string{"anchor.xml", "0.index", "0.data"}[i], Size: int64(len(content))})
		_, _ = w.Write(content)
	}
	_ = w.Close()
	return archive.Bytes()
}

func mustRead(t *testing.T, archive []byte) *profile.Profile {
	t.Helper()
	p, err := Read(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEncodingsAndTruncations(t *testing.T) {
	l := profiletest.Rank(3)
	l.Thread = 0
	want := map[profiletest.Cell]float64{{Metric: "time", Path: "main", Location: l}: 2, {Metric: "time", Path: "main;solve", Location: l}: 3}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, zipped := range []bool{false, true} {
			index, data := smallMetric(order, zipped)
			archive := pack(smallAnchor, index, data)
			if got, _ := profiletest.Cells(t, mustRead(t, archive)); !maps.Equal(got, want) {
				t.Errorf("%v, zipped %v: got %v", order, zipped, got)
			}
			cuts := [][]byte{pack(smallAnchor[:len(smallAnchor)-1], index, data)}
			for n := 0; n < len(archive)-blockSize; n += 64 {
				cuts = append(cuts, archive[:n])
			}
			for n := range index {
				cuts = append(cuts, pack(smallAnchor, index[:n], data))
			}
			for n := range data {
				cuts = append(cuts, pack(smallAnchor, index, data[:n]))
			}
			for i, cut := range cuts {
				if _, err := Read(bytes.NewReader(cut)); err == nil {
					t.Errorf("%v, zipped %v: truncation %d was read", order, zipped, i)
				}
			}
		}
	}
}

// FuzzRead cuts and changes both an archive and its members, whose sizes have to match their headers.
func FuzzRead(f *testing.F) {
	for _, zipped := range []bool{false, true} {
		index, data := smallMetric(binary.LittleEndian, zipped)
		f.Add(smallAnchor, index, data)
		f.Add(smallAnchor, index, data[:len(data)-1])
		f.Add(smallAnchor, index, pack(smallAnchor, index, data))
	}
	f.Fuzz(func(t *testing.T, anchor string, index, data []byte) {
		for _, archive := range [][]byte{pack(anchor, index, data), data} {
			if p, err := Read(bytes.NewReader(archive)); err == nil {
				profiletest.Cells(t, p)
			}
		}
	})
}
