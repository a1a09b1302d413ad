package sdetrace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// seek chooses the chunks that reach into the window, and enters the regions that are open as it begins.
func (r *Reader) seek(window trace.Window) error {
	defs := &r.definitions
	if window.From > defs.End || window.To != 0 && window.To < defs.Start {
		return fmt.Errorf("the window is outside the trace, which covers %v to %v", defs.Start, defs.End)
	}
	defs.Start = max(defs.Start, window.From)
	defs.End = max(min(defs.End, cmp.Or(window.To, defs.End)), defs.Start)
	for _, f := range r.files {
		if err := r.seekFile(f); err != nil {
			return err
		}
		r.exits = append(r.exits, exit{min(f.clock.at(f.end), defs.End), f})
	}
	slices.SortStableFunc(r.exits, func(a, b exit) int { return cmp.Compare(a.time, b.time) })
	slices.SortStableFunc(r.waiting, func(a, b *chunk) int { return cmp.Compare(a.start, b.start) })
	return nil
}

func (r *Reader) seekFile(f *file) error {
	slices.SortStableFunc(f.chunks, func(a, b chunk) int { return cmp.Compare(a.Start, b.Start) })
	var open tracefile.Stacks
	var scratch cursor
	start, pruneAt := r.definitions.Start, 1024
	for i := range f.chunks {
		c := &f.chunks[i]
		if c.start = f.clock.at(c.Start); c.start <= r.definitions.End && f.clock.at(c.End) >= start {
			r.waiting = append(r.waiting, c)
		}
		if c.start >= start {
			continue
		}
		// A ring's first chunks sum up others that began earlier than they say.
		if len(open.All()) > pruneAt && c.Start >= f.begin {
			open.Prune(c.Start, int(min(f.Size, 1<<30)))
			pruneAt += len(open.All())
		}
		if err := addEarlier(&open, c, start, &scratch); err != nil {
			return err
		}
	}
	for _, stack := range open.All() {
		// What a process left open does not outlast it.
		if stack.Depth > 0 && f.clock.at(f.end) >= start {
			r.resume(f, stack)
		}
	}
	return r.err
}

// addEarlier adds what a chunk says of the time before start. Only a chunk that spans that time is decoded.
func addEarlier(open *tracefile.Stacks, c *chunk, start time.Duration, scratch *cursor) error {
	if c.file.clock.at(c.End) < start {
		sound, err := c.load(&scratch.data, false)
		if sound {
			c.sound(open.AddSummary(&c.Header, scratch.data))
		}
		return err
	}
	more, err := scratch.open(c)
	for ; more && scratch.time < start; more = scratch.advance() {
		open.AddRecord(&scratch.Record)
	}
	return err
}

func (r *Reader) resume(f *file, stack tracefile.Stack) {
	l, start := r.locate(f, locationKey{trace.Goroutine, stack.Goroutine}), r.definitions.Start
	for _, v := range stack.Open {
		if v.Level < stack.Depth {
			r.settle(l, start, v.Level)
			e := r.enter(l, start, lookUp(f.regions, v.Region))
			e.Flags, e.ID, e.Size = trace.Inferred, v.Round, int64(v.Parties)
		}
	}
	r.settle(l, start, stack.Depth)
}
