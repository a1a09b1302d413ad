package tracer

import (
	"io"
	"time"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// A stream writes the trace as it grows.
type stream struct {
	*Tracer
	out     io.Writer
	flushes int
}

// flushesPerBeat makes a heartbeat a second, so that an idle trace stays small.
const flushesPerBeat = int(time.Second / flushEvery)

func (s *stream) run(flushes <-chan time.Time) error {
	err := s.write(tracefile.AppendDefinitions(tracefile.FileHeader(), s.catalog.takeNew(false)...))
	for err == nil {
		select {
		case <-s.queue.filling:
			err = s.writeQueue(false)
		case <-flushes:
			err = s.flush()
		case <-s.stopping:
			return s.finish()
		}
	}
	return err
}

// flush writes all events so far, and at times a heartbeat, which shows how long
// a program that is killed had been quiet.
func (s *stream) flush() error {
	beat := tracefile.Heartbeat{Ticks: rt.Ticks()}
	if err := s.drain(s.makeRoom); err != nil {
		return err
	}
	s.flushes++
	if err := s.writeQueue(true); err != nil || s.flushes%flushesPerBeat != 0 {
		return err
	}
	return s.write(tracefile.AppendDefinitions(nil, append(s.catalog.takeNew(true), beat)...))
}

func (s *stream) makeRoom() error { return s.writeQueue(false) }

// writeQueue writes the waiting chunks after the definitions that they use.
func (s *stream) writeQueue(readClock bool) error {
	size, _ := s.queue.backlog()
	if err := s.write(tracefile.AppendDefinitions(nil, s.catalog.takeNew(readClock && size > 0)...)); err != nil {
		return err
	}
	for size > 0 {
		piece := s.queue.oldest(size)
		if err := s.write(piece); err != nil {
			return err
		}
		s.queue.remove(len(piece))
		size -= len(piece)
	}
	return nil
}

func (s *stream) finish() error {
	end, err := s.cut(s.makeRoom)
	if err != nil {
		return err
	}
	s.queue.close()
	if err := s.writeQueue(false); err != nil {
		return err
	}
	_, chunks := s.queue.backlog()
	last := append(s.catalog.takeNew(true), tracefile.End{Ticks: end, Chunks: chunks})
	return s.write(tracefile.AppendDefinitions(nil, last...))
}

func (s *stream) write(data []byte) error {
	_, err := writeAll(s.out, data)
	return err
}

func writeAll(w io.Writer, parts ...[]byte) (total int64, err error) {
	for _, part := range parts {
		if len(part) == 0 {
			continue
		}
		n, err := w.Write(part)
		if total += int64(n); err == nil && n < len(part) {
			err = io.ErrShortWrite
		}
		if err != nil {
			return total, err
		}
	}
	return total, nil
}
