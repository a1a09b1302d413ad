package pprof

import (
	"cmp"
	"fmt"

	"github.com/sdekit/sdekit/analysis/profile"
)

// samples adds a file's samples to a profile.
type samples struct {
	file     *file
	builder  *profile.Builder
	code     *code
	divisors []float64

	places places
	unread message
	stack  []uint64
	calls  int
}

// A batch is decoded samples, on their way to the tree.
type batch struct {
	frames    []profile.FrameID
	ends      []int // of each sample's frames
	locations []int32
	values    []uint64 // one for each metric
}

const batchSize = 1 << 15 // frames and values

// addAll decodes on one goroutine while another grows the tree.
func (s *samples) addAll() error {
	const inFlight = 4
	full, empty := make(chan *batch, inFlight), make(chan *batch, inFlight)
	for range inFlight {
		empty <- new(batch)
	}
	s.places = newPlaces(s.file)
	var decodeErr error
	go func() {
		defer close(full)
		for b := range empty {
			if decodeErr = s.fill(b); decodeErr != nil || len(b.ends) == 0 {
				return
			}
			full <- b
		}
	}()

	// The room is for usual profiles, in which a sample takes more bytes than it has values.
	for metric := range s.divisors {
		s.builder.Grow(metric, min(s.file.samples, s.file.size/8/len(s.divisors)))
	}
	var err error
	for b := range full {
		if err != nil {
			continue
		}
		if s.add(b); s.builder.Tree.Len() > maxContexts {
			err = fmt.Errorf("it has more than %d contexts", maxContexts)
			close(empty)
		} else {
			empty <- b
		}
	}
	s.places.addTo(s.builder)
	return cmp.Or(err, decodeErr)
}

func (s *samples) fill(b *batch) error {
	*b = batch{b.frames[:0], b.ends[:0], b.locations[:0], b.values[:0]}
	for m, f := &s.unread, s.file; len(b.frames)+len(b.values) < batchSize; {
		if !m.next() {
			if len(f.chunks) == 0 {
				break
			}
			m.rest, f.chunks[0], f.chunks = f.chunks[0], nil, f.chunks[1:]
		} else if m.field == fieldSample {
			if err := s.decode(b, m.bytes); err != nil {
				return err
			}
		}
	}
	if s.calls += len(b.frames); s.calls > maxCalls {
		return fmt.Errorf("its stacks have more than %d calls in all", maxCalls)
	}
	return nil
}

func (s *samples) decode(b *batch, sample []byte) (err error) {
	var at labels
	m, before := message{rest: sample}, len(b.values)
	for s.stack = s.stack[:0]; m.err == nil && m.next(); {
		switch m.field {
		case sampleLocations:
			s.stack = m.appendNumbers(s.stack)
		case sampleValues:
			b.values = m.appendNumbers(b.values)
		case sampleLabel:
			m.err = s.places.note(&at, m.bytes)
		}
	}
	if m.err != nil {
		return m.err
	}
	if n := len(b.values) - before; n != len(s.divisors) {
		return fmt.Errorf("a sample has %d values for %d sample types", n, len(s.divisors))
	}
	b.frames, err = s.code.appendPath(b.frames, s.stack)
	b.ends, b.locations = append(b.ends, len(b.frames)), append(b.locations, s.places.index(&at))
	return err
}

func (s *samples) add(b *batch) {
	tree, from, values := s.builder.Tree, 0, b.values
	for i, to := range b.ends {
		node := profile.Root
		for _, frame := range b.frames[from:to] {
			node = tree.Child(node, frame)
		}
		for metric, divisor := range s.divisors {
			s.builder.Add(metric, node, b.locations[i], float64(int64(values[metric]))/divisor)
		}
		from, values = to, values[len(s.divisors):]
	}
}
