// Package pprof reads and writes profiles in pprof's format.
package pprof

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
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
	return fields > 0 && isBinary && (m.err == nil || errors.Is(m.err, errCutShort))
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
	r, err := unzipped(r)
	if err != nil {
		return nil, err
	}
	f, err := readFile(r)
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
	if err := s.addAll(); err != nil {
		return nil, err
	}
	return b.Profile(), f.err
}

func describe(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return errCutShort
	}
	return err
}

func unzipped(r io.Reader) (io.Reader, error) {
	in := bufio.NewReader(r)
	if head, err := in.Peek(len(gzipMagic)); !bytes.Equal(head, gzipMagic) {
		return in, err
	}
	return gzip.NewReader(in)
}
