package otf2

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

var (
	errCutOff  = errors.New("it is cut off")
	errDamaged = errors.New("it is damaged")
)

// none is the value of a number that is undefined.
const none = math.MaxUint64

// A scanner gives the records of one file. The file is open only while the buffer is
// filled, since an archive may have more locations than a process may have descriptors.
type scanner struct {
	path            string
	size, chunkSize int64
	bufferSize      int64
	events          bool // the file holds events, not definitions

	at, chunkEnd int64
	buffer       []byte
	unread       []byte // the buffer from at on, within the chunk
	err          error  // io.EOF after a proper end

	kind  byte
	ticks uint64
	timed bool // there has been a timestamp
	record
}

func newScanner(path string, chunkSize, bufferSize int64, events bool) scanner {
	s := scanner{path: path, chunkSize: chunkSize, bufferSize: bufferSize, events: events}
	if info, err := os.Stat(path); err != nil {
		s.err = errors.Unwrap(err)
	} else if s.size = info.Size(); !info.Mode().IsRegular() {
		s.err = errors.New("it is not a regular file")
	}
	return s
}

// next goes to the next record but for timestamps, and reports whether there is one.
func (s *scanner) next() bool {
	if s.short {
		s.fail(errDamaged)
	}
	for s.err == nil {
		if s.at >= s.chunkEnd {
			s.beginChunk()
			continue
		}
		switch s.kind = s.take(1)[0]; {
		case s.kind == endOfChunk:
			s.at, s.unread = s.chunkEnd, nil
		case s.kind == endOfFile:
			s.fail(io.EOF)
		case s.events && s.kind == timestamp:
			if ticks := binary.LittleEndian.Uint64(s.take(8)); s.err == nil {
				s.ticks, s.timed = ticks, true
			}
		default:
			s.rest = s.take(s.length())
			return s.err == nil
		}
	}
	return false
}

func (s *scanner) beginChunk() {
	s.chunkEnd = s.at + s.chunkSize
	if head := s.take(chunkHeaderSize); head[0] != chunkHeader || head[1] != littleEndian {
		s.fail(errDamaged)
	}
}

func (s *scanner) length() int64 {
	if s.events && bareEvents>>s.kind&1 != 0 {
		if len(s.unread) == 0 && !s.fill(1) || s.unread[0] == undefined {
			return 1
		}
		return 1 + int64(s.unread[0])
	}
	if length := s.take(1)[0]; length != 0xff {
		return int64(length)
	}
	return int64(min(binary.LittleEndian.Uint64(s.take(8)), math.MaxInt32))
}

var zeros [chunkHeaderSize]byte

// take returns the next n bytes, or after an error some zeros.
func (s *scanner) take(n int64) []byte {
	if n > int64(len(s.unread)) && !s.fill(n) {
		return zeros[:]
	}
	taken := s.unread[:n]
	s.unread, s.at = s.unread[n:], s.at+n
	return taken
}

func (s *scanner) fill(n int64) bool {
	if s.at+n > s.chunkEnd {
		s.fail(errDamaged)
	} else if s.at+n > s.size {
		s.fail(errCutOff)
	}
	if s.err != nil {
		return false
	}
	n = min(max(n, s.bufferSize), s.chunkEnd-s.at, s.size-s.at)
	s.buffer = slices.Grow(s.buffer[:0], int(n))[:n]
	f, err := os.Open(s.path)
	if err == nil {
		_, err = f.ReadAt(s.buffer, s.at)
		_ = f.Close() // it was only read
	}
	if errors.Is(err, io.EOF) {
		err = errCutOff
	}
	s.unread, s.err = s.buffer, err
	return err == nil
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// failure says why the file did not end properly, if it did not.
func (s *scanner) failure() error {
	if s.err == nil || errors.Is(s.err, io.EOF) {
		return nil
	}
	return fmt.Errorf("%s: %w", s.path, s.err)
}

// A record is the fields that are still to be decoded. Past their end they are zeros.
type record struct {
	rest  []byte
	short bool // a field was missing or malformed
}

func (r *record) byte() byte {
	if len(r.rest) == 0 {
		r.short = true
		return 0
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b
}

func (r *record) number() uint64 {
	size := r.byte()
	if size == undefined {
		return none
	}
	return r.fixed(int(size))
}

func (r *record) fixed(size int) (n uint64) {
	if size > 8 || size > len(r.rest) {
		r.rest, r.short = nil, true
		return 0
	}
	for i, b := range r.rest[:size] {
		n |= uint64(b) << (8 * i)
	}
	r.rest = r.rest[size:]
	return n
}

func (r *record) numbers(count uint64) (numbers []uint64) {
	for ; count > 0 && !r.short; count-- {
		numbers = append(numbers, r.number())
	}
	return numbers
}

func (r *record) skipNumbers(count int) {
	for range count {
		r.number()
	}
}

func (r *record) text() string {
	text, rest, ended := bytes.Cut(r.rest, []byte{0})
	r.rest, r.short = rest, r.short || !ended
	return string(text)
}
