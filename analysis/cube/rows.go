package cube

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// A numberType is one of Cube's that add up.
type numberType struct {
	size          int
	float, signed bool
}

var numberTypes = map[string]numberType{
	"DOUBLE": {size: 8, float: true}, "FLOAT": {size: 8, float: true},
	"INTEGER": {size: 8, signed: true}, "INT64": {size: 8, signed: true}, "UINT64": {size: 8},
	"INT32": {size: 4, signed: true}, "UINT32": {size: 4},
	"INT16": {size: 2, signed: true}, "UINT16": {size: 2},
	"INT8": {size: 1, signed: true}, "UINT8": {size: 1},
}

// A matrix is a metric's stored values: a row for some calls, with a value for every location.
type matrix struct {
	numberType
	order binary.ByteOrder
	rows  [][]byte // by call; nil is all zeros
}

// readMatrix takes the calls in the order by which the index numbers them.
func readMatrix(index, data []byte, t numberType, calls []int, locations int) (*matrix, error) {
	m := &matrix{numberType: t, order: binary.LittleEndian, rows: make([][]byte, len(calls))}
	listed, err := m.readIndex(index, calls)
	if err != nil || len(listed) == 0 {
		return m, err
	}
	width := locations * t.size
	size := int64(width) * int64(len(listed))
	if zipped, ok := bytes.CutPrefix(data, []byte("ZCUBEX.DATA")); ok {
		if data, err = m.unzip(zipped, size); err != nil {
			return nil, cutOff(err)
		}
	} else if data, ok = bytes.CutPrefix(data, []byte("CUBEX.DATA")); !ok {
		return nil, errors.New("its data is missing or damaged")
	}
	if int64(len(data)) != size {
		return nil, fmt.Errorf("it has %d bytes of data, but its index needs %d", len(data), size)
	}
	for i, call := range listed {
		if m.rows[call] != nil {
			return nil, errors.New("its index lists a row twice")
		}
		m.rows[call] = data[i*width:][:width]
	}
	return m, nil
}

// readIndex finds the byte order, and the call of each row.
func (m *matrix) readIndex(index []byte, calls []int) (listed []int, err error) {
	const dense, sparse = 0, 1
	damaged := errors.New("its index is missing or damaged")
	index, ok := bytes.CutPrefix(index, []byte("CUBEX.INDEX"))
	if !ok || len(index) < 7 {
		return nil, damaged
	}
	if index[0] == 0 {
		m.order = binary.BigEndian
	}
	switch {
	case m.order.Uint32(index) != 1:
		return nil, damaged
	case index[6] == dense:
		return calls, nil
	case index[6] != sparse || len(index) < 11 || int64(len(index)-11) != 4*int64(m.order.Uint32(index[7:])):
		return nil, damaged
	}
	for index = index[11:]; len(index) > 0; index = index[4:] {
		row := m.order.Uint32(index)
		if int64(row) >= int64(len(calls)) {
			return nil, fmt.Errorf("its index lists row %d of %d", row, len(calls))
		}
		listed = append(listed, calls[row])
	}
	return listed, nil
}

// unzip reads a count, three words for each block that end with its size, and the blocks.
func (m *matrix) unzip(zipped []byte, size int64) ([]byte, error) {
	const entrySize = 24
	if size > maxMember {
		return nil, fmt.Errorf("it has %d bytes of data, and the limit is 2 GiB", size)
	} else if len(zipped) < 8 || m.order.Uint64(zipped) > uint64(len(zipped)-8)/entrySize {
		return nil, io.ErrUnexpectedEOF
	}
	end := 8 + entrySize*m.order.Uint64(zipped)
	entries, blocks := zipped[8:end], zipped[end:]
	var data bytes.Buffer
	var z io.ReadCloser
	for ; len(entries) > 0; entries = entries[entrySize:] {
		length := m.order.Uint64(entries[16:])
		if length > uint64(len(blocks)) {
			return nil, io.ErrUnexpectedEOF
		} else if length == 0 {
			continue
		}
		var err error
		if block := bytes.NewReader(blocks[:length]); z == nil {
			z, err = zlib.NewReader(block)
		} else {
			err = z.(zlib.Resetter).Reset(block, nil)
		}
		if err == nil {
			_, err = data.ReadFrom(io.LimitReader(z, size+1-int64(data.Len())))
		}
		if err != nil {
			return nil, err
		}
		blocks = blocks[length:]
	}
	return data.Bytes(), nil
}

// addRow adds a call's values to sums, by location.
func (m *matrix) addRow(sums []float64, call int) {
	row, big := m.rows[call], m.order == binary.BigEndian
	for i := range len(row) / m.size {
		var word [8]byte
		var bits uint64 // with the value's top bit at the top
		switch {
		case m.size == 8 && !big:
			bits = binary.LittleEndian.Uint64(row[8*i:])
		case big:
			copy(word[:], row[i*m.size:][:m.size])
			bits = binary.BigEndian.Uint64(word[:])
		default:
			copy(word[8-m.size:], row[i*m.size:])
			bits = binary.LittleEndian.Uint64(word[:])
		}
		switch unused := 64 - 8*m.size; {
		case m.float:
			sums[i] += math.Float64frombits(bits)
		case m.signed:
			sums[i] += float64(int64(bits) >> unused)
		default:
			sums[i] += float64(bits >> unused)
		}
	}
}
