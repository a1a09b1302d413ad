package trace

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// Check returns an error if no trace can have this window.
func (w Window) Check() error {
	if w.From < 0 || w.To != 0 && w.To < w.From {
		return fmt.Errorf("there is no window from %v to %v", w.From, w.To)
	}
	return nil
}

// Cut returns a window of what r reads, for formats that cannot seek. Regions that
// cross its edges are entered and left there by [Inferred] events.
func Cut(r Reader, w Window) Reader {
	if w == (Window{}) {
		return r
	}
	c := &cut{Reader: r, window: w}
	c.define()
	return c
}

type cut struct {
	Reader
	window       Window
	definitions  Definitions
	open         [][]Event // each location's enters
	begun, ended bool
	out          []Event
}

func (c *cut) Definitions() *Definitions { return &c.definitions }

// define follows the reader's definitions, which grow as it reads.
func (c *cut) define() {
	d := &c.definitions
	*d = *c.Reader.Definitions()
	if d.Start = max(d.Start, c.window.From); c.window.To != 0 {
		d.End = min(d.End, c.window.To)
	}
	d.End = max(d.End, d.Start)
	c.open = append(c.open, make([][]Event, len(d.Locations)-len(c.open))...)
}

func (c *cut) Next() ([]Event, error) {
	for c.out = c.out[:0]; len(c.out) == 0; {
		if c.ended {
			return nil, io.EOF
		}
		events, err := c.Reader.Next()
		c.define()
		if whole := c.Reader.Definitions(); errors.Is(err, io.EOF) && whole.End < c.window.From || c.window.To != 0 && c.window.To < whole.Start {
			return nil, fmt.Errorf("the window is outside the trace, which covers %v to %v", whole.Start, whole.End)
		} else if err != nil {
			return nil, err
		}
		for i := 0; i < len(events) && !c.ended; i++ {
			c.take(&events[i])
		}
	}
	return c.out, nil
}

func (c *cut) take(e *Event) {
	if !c.begun && e.Time >= c.window.From {
		c.begun = true
		for _, enters := range c.open {
			for _, enter := range enters {
				c.infer(enter, c.definitions.Start)
			}
		}
	}
	if c.ended = c.window.To != 0 && e.Time > c.window.To; c.ended {
		for _, enters := range c.open {
			for _, enter := range slices.Backward(enters) {
				c.infer(Event{Kind: Leave, Location: enter.Location, Ref: enter.Ref}, c.window.To)
			}
		}
		return
	}
	switch open := &c.open[e.Location]; e.Kind {
	case Enter:
		*open = append(*open, *e)
	case Leave:
		*open = (*open)[:len(*open)-1]
	}
	if c.begun {
		c.out = append(c.out, *e)
	}
}

func (c *cut) infer(e Event, at time.Duration) {
	e.Time, e.Flags = at, e.Flags|Inferred
	c.out = append(c.out, e)
}
