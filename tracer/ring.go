package tracer

import (
	"errors"
	"io"
	"time"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// keepRing is what a flight recorder's goroutine does. A ring always has room,
// so nothing here needs a way to make it.
func (t *Tracer) keepRing(w io.Writer, flushes <-chan time.Time) error {
	for {
		select {
		case <-flushes:
			now := rt.Ticks()
			_ = t.drain(nil)
			t.queue.forget(now)
			t.catalog.readClock()
		case <-t.stopping:
			end, _ := t.cut(nil)
			t.ringEnd.Store(end)
			if w == nil {
				return nil
			}
			_, err := t.WriteTo(w)
			return err
		}
	}
}

// WriteTo writes what a flight recorder's [Ring] holds as a complete trace, and
// leaves the ring as it is. It works after Stop too, and in an overflow handler.
func (t *Tracer) WriteTo(w io.Writer) (int64, error) {
	if !t.settings.ring {
		return 0, errors.New("tracer: WriteTo needs the option tracer.Ring")
	}
	end := t.ringEnd.Load()
	if end == 0 {
		end, _ = t.cut(nil)
	}
	events, chunks, begin := t.queue.copyRing()
	definitions := t.catalog.all()
	if begin > 0 {
		definitions = append(definitions, tracefile.Begin{Ticks: begin})
	}
	// Producers may have overwritten everything up to the cut since it was made.
	last := tracefile.End{Ticks: max(end, begin), Chunks: chunks}
	return writeAll(w, tracefile.AppendDefinitions(tracefile.FileHeader(), definitions...), events, tracefile.AppendDefinitions(nil, last))
}
