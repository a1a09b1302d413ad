package paraver

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"sync"
	"time"
)

// chunkSize is also the limit on a line's length.
const chunkSize = 256 << 10

// A chunk is some whole lines, and then what they say.
type chunk struct {
	buffer       []byte
	size         int
	unterminated bool  // it is the last line, whose newline was missing
	err          error // what reading met after these lines
	ready        chan struct{}
	parsed
}

type parsed struct {
	records               []record
	messages              []message
	counts                Counts
	reach                 time.Duration // the latest time of any state or event
	lines                 int
	damaged, firstDamaged int
	otherThreads          int
}

// A pipeline reads and parses chunks ahead of their use, and hands them over in order.
type pipeline struct {
	ordered, free chan *chunk
	stop          chan struct{}
	running       sync.WaitGroup
}

func startPipeline(in io.Reader, h *header, counters bool) *pipeline {
	workers := min(runtime.GOMAXPROCS(0), 4) // more would outrun the reading
	depth := 4 * workers
	p := &pipeline{ordered: make(chan *chunk, depth), free: make(chan *chunk, depth), stop: make(chan struct{})}
	for range depth {
		p.free <- &chunk{ready: make(chan struct{}, 1)}
	}
	unparsed := make(chan *chunk, depth)
	for range workers {
		p.running.Go(func() {
			parser := parser{
				ranks: uint64(len(h.nodes)), unit: h.unit, maxTicks: uint64(maxTime / h.unit),
				counters: counters, started: make([]bool, len(h.nodes)),
			}
			for c := range unparsed {
				parser.parse(c)
				c.ready <- struct{}{}
			}
		})
	}
	p.running.Go(func() {
		defer close(unparsed)
		lines := splitter{in: in}
		for last := false; !last; {
			select {
			case c := <-p.free:
				lines.fill(c)
				last = c.err != nil
				p.ordered <- c
				unparsed <- c
			case <-p.stop:
				return
			}
		}
	})
	return p
}

// next returns a chunk, which is to be sent to free after use. The last has an error.
func (p *pipeline) next() *chunk {
	c := <-p.ordered
	<-c.ready
	return c
}

// A splitter cuts its input at the ends of lines.
type splitter struct {
	in   io.Reader
	rest []byte // the start of a line
	err  error
}

func (s *splitter) fill(c *chunk) {
	if c.buffer == nil {
		c.buffer = make([]byte, chunkSize+padding)
	}
	n := copy(c.buffer, s.rest)
	if s.err != nil {
		c.buffer[n] = '\n'
		c.size, c.unterminated, c.err = n+1, len(bytes.TrimSpace(s.rest)) > 0, s.err
		return
	}
	for n < chunkSize && s.err == nil { // io.ReadFull would hide whether gzip data is cut off
		var more int
		more, s.err = s.in.Read(c.buffer[n:chunkSize])
		n += more
	}
	c.size = bytes.LastIndexByte(c.buffer[:n], '\n') + 1
	s.rest = append(s.rest[:0], c.buffer[c.size:n]...)
	if len(s.rest) == chunkSize {
		c.err = errLongLine
	}
}

var errLongLine = fmt.Errorf("it is longer than %d KiB", chunkSize>>10)
