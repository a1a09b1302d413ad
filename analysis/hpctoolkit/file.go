package hpctoolkit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const magic = "HPCTOOLKIT"

var le = binary.LittleEndian

// A file is one of a database's. After its first error it reads as zeros.
type file struct {
	name string
	data io.ReaderAt
	size uint64
	left uint64 // bytes that may yet be read, or pointers that meet could make endless work
	err  error
}

var footers = map[string]string{"meta": "_meta.db", "prof": "_prof.db", "trce": "trace.db"}

func openFile(dir, name, tag string) (*file, io.Closer, error) {
	data, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return nil, nil, err
	}
	info, err := data.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, data.Close())
	}
	return newFile(name, tag, data, info.Size()), data, nil
}

// newFile checks both ends of a file, whose tag is "meta", "prof" or "trce".
func newFile(name, tag string, data io.ReaderAt, size int64) *file {
	f := &file{name: name, data: data, size: uint64(size), left: 4*uint64(size) + 1<<16}
	switch head := f.record(0, 16); {
	case !bytes.HasPrefix(head, []byte(magic+tag)):
		f.fail("it does not begin as HPCToolkit's %s does", name)
	case head[14] != 4:
		f.fail("it has version %d.%d of the format, and only 4 can be read", head[14], head[15])
	case string(f.record(f.size-8, 8)) != footers[tag]:
		f.fail("it is cut off")
	}
	return f
}

func (f *file) fail(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf(f.name+": "+format, args...)
	}
}

// array reads count items into room, or none if they are not all there.
func (f *file) array(room []byte, at, count, stride uint64) []byte {
	const most = 1<<31 - 1
	switch {
	case f.err != nil || count == 0:
		return room[:0]
	case at > f.size || count > min(f.size-at, most)/stride:
		f.fail("it is cut off or damaged: it has no %d items of %d bytes at byte %d", count, stride, at)
		return room[:0]
	case !f.spend(count * stride):
		return room[:0]
	}
	if uint64(cap(room)) < count*stride {
		room = make([]byte, count*stride)
	}
	room = room[:count*stride]
	if n, err := f.data.ReadAt(room, int64(at)); n < len(room) {
		f.fail("%w", err)
		return room[:0]
	}
	return room
}

func (f *file) spend(bytes uint64) bool {
	if bytes > f.left {
		f.fail("it is damaged: its parts overlap")
		return false
	}
	f.left -= bytes
	return true
}

// record always returns size bytes.
func (f *file) record(at, size uint64) []byte {
	if b := f.array(nil, at, 1, size); len(b) > 0 {
		return b
	}
	return make([]byte, size)
}

// records splits an array. Later minor versions may have longer records than those known.
func (f *file) records(at, count, stride, known uint64) (all [][]byte) {
	if count > 0 && stride < known {
		f.fail("it is damaged: the records at byte %d have %d bytes, not %d", at, stride, known)
	}
	for b := f.array(nil, at, count, stride); len(b) > 0; b = b[stride:] {
		all = append(all, b[:stride])
	}
	return all
}

// section returns the head of the file's nth section.
func (f *file) section(n, size uint64) []byte {
	return f.record(le.Uint64(f.record(0x18+16*n, 8)), size)
}

func u16(b []byte) uint64 { return uint64(le.Uint16(b)) }
func u32(b []byte) uint64 { return uint64(le.Uint32(b)) }
func u64(b []byte) uint64 { return le.Uint64(b) }
