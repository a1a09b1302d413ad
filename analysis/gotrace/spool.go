package gotrace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"time"
)

type stepKind uint32

const (
	end     stepKind = iota // the goroutine leaves all its regions
	move                    // the goroutine goes to the path ref
	message                 // the goroutine sends to the goroutine other, in the flow ref
	heap                    // ref and other are the halves of the heap's size
)

// A step is what the first reading of a file keeps of an event.
type step struct {
	time       time.Duration
	kind       stepKind
	ref        int32
	who, other int32
}

const stepSize = 24

// spoolMemory is how many bytes of steps a spool holds before it needs a file.
var spoolMemory = 16 << 20

// A spool keeps steps in order of time and lets them be amended: what a goroutine did
// from some moment on is known only at its next event, which may be any time later.
type spool struct {
	recent  []byte
	file    *os.File // all before recent
	written int64
	err     error
}

// add returns the step's place.
func (s *spool) add(st step) int64 {
	if len(s.recent) >= spoolMemory {
		s.flush()
	} else if cap(s.recent)-len(s.recent) < stepSize { // append would copy it many times more
		s.recent = slices.Grow(s.recent, min(3*len(s.recent), spoolMemory-len(s.recent))+stepSize)
	}
	b := binary.LittleEndian.AppendUint64(s.recent, pair(int32(st.kind), st.ref))
	b = binary.LittleEndian.AppendUint64(b, pair(st.who, st.other))
	s.recent = binary.LittleEndian.AppendUint64(b, uint64(st.time))
	return s.written + int64(len(s.recent)) - stepSize
}

func pair(low, high int32) uint64 { return uint64(uint32(low)) | uint64(high)<<32 }

// moveTo makes the step at a place a move to a path.
func (s *spool) moveTo(place int64, to path) {
	head := pair(int32(move), int32(to))
	if place >= s.written {
		binary.LittleEndian.PutUint64(s.recent[place-s.written:], head)
	} else if s.err == nil {
		_, s.err = s.file.WriteAt(binary.LittleEndian.AppendUint64(nil, head), place)
	}
}

func (s *spool) flush() {
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp("", "sdekit-gotrace-"); s.err == nil {
			_ = os.Remove(s.file.Name()) // so that a killed process leaves nothing; Windows refuses until close
		}
	}
	if s.err == nil {
		_, s.err = s.file.WriteAt(s.recent, s.written)
	}
	s.written += int64(len(s.recent))
	s.recent = s.recent[:0]
}

func (s *spool) failure() error {
	if s.err != nil {
		return fmt.Errorf("a trace this long needs a temporary file: %w", s.err)
	}
	return nil
}

// steps returns a function that gives each step, and then io.EOF.
func (s *spool) steps() func() (step, error) {
	r := bufio.NewReaderSize(io.MultiReader(io.NewSectionReader(s.file, 0, s.written), bytes.NewReader(s.recent)), 1<<16)
	b := make([]byte, stepSize)
	return func() (step, error) {
		_, err := io.ReadFull(r, b)
		head, who := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:])
		return step{time.Duration(binary.LittleEndian.Uint64(b[16:])), stepKind(head), int32(head >> 32), int32(who), int32(who >> 32)}, err
	}
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	file := s.file
	s.file = nil
	defer os.Remove(file.Name())
	return file.Close()
}
