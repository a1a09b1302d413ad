// Package pprof reads and writes profiles in pprof's format.
package pprof

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A profile past one of these limits is refused.
const (
	MaxBytes = 1 << 30 // after decompression
	MaxDepth = 1 << 16 // of a stack

	maxMetrics  = 1 << 10
	maxEntries  = 1 << 24 // strings, functions, addresses and their lines together
	maxContexts = 1 << 27
	maxCalls    = 1 << 30 // in all stacks
)

var (
	gzipMagic   = []byte{0x1f, 0x8b}
	errTooLarge = fmt.Errorf("it holds more than %d GiB", MaxBytes>>30)
)

// Recognize reports whether a file that begins with head looks like a pprof profile.
func Recognize(head []byte) bool {
	if z, err := gzip.NewReader(bytes.NewReader(head)); err == nil {
		head, _ = io.ReadAll(io.LimitReader(z, 4096)) // it is cut short, of course
	}
	m, fields := message{rest: head}, 0
	for ; m.next(); fields++ {
		isBytes := m.field <= fieldString || m.field == fieldPeriodType
		if m.field != fieldComment && m.field <= fieldDocURL && isBytes != (m.kind == protowire.BytesType) || fields == 0 && m.field > fieldDocURL {
			return false
		}
	}
	isBinary := slices.ContainsFunc(head, func(b byte) bool { return b < '\t' })
	return fields > 0 && isBinary && (m.err == nil || m.err == errCutShort)
}

// Read reads a profile, compressed or not, with a context for each path of functions.
func Read(r io.Reader) (*profile.Profile, error) { return Options{}.Read(r) }

// Options say how to read a profile.
type Options struct {
	// Lines puts a frame for the source line, or else the address, under each function's.
	Lines bool
}

// Read reads a profile, compressed or not.
func (o Options) Read(r io.Reader) (*profile.Profile, error) {
	p, err := o.read(r)
	if err != nil {
		return nil, fmt.Errorf("pprof profile: %w", describe(err))
	}
	return p, nil
}

func (o Options) read(r io.Reader) (*profile.Profile, error) {
	data, err := contents(r)
	if err != nil {
		return nil, err
	}
	f, err := parseFile(data)
	if err != nil {
		return nil, err
	}
	b := profile.NewBuilder()
	divisors := f.addMetrics(b)
	f.describeRun(b)
	code, err := f.resolve(b, o.Lines)
	if err != nil {
		return nil, err
	}
	s := samples{file: f, builder: b, code: code, divisors: divisors}
	if err := s.addAll(data); err != nil {
		return nil, err
	}
	return b.Profile(), f.err
}

func describe(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

func contents(r io.Reader) ([]byte, error) {
	var size int64
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	data, err := readAll(r, size)
	if err != nil || !bytes.HasPrefix(data, gzipMagic) {
		return data, err
	}
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	// The last four bytes give the size, unless the file is damaged.
	const usualRatio = 20
	return readAll(z, min(int64(binary.LittleEndian.Uint32(data[len(data)-4:])), usualRatio*int64(len(data))))
}

func readAll(r io.Reader, likelySize int64) ([]byte, error) {
	all := bytes.NewBuffer(make([]byte, 0, min(likelySize, MaxBytes)+2*bytes.MinRead))
	if _, err := all.ReadFrom(io.LimitReader(r, MaxBytes+1)); err != nil {
		return nil, err
	}
	if all.Len() > MaxBytes {
		return nil, errTooLarge
	}
	return all.Bytes(), nil
}
