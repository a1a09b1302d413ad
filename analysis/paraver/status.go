package paraver

import (
	"fmt"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// findings are what reading has shown of the file itself.
type findings struct {
	counts                Counts
	reach                 time.Duration
	lines                 int
	damaged, firstDamaged int
	otherThreads          int
	silent                int // ranks without a record
	cutOff                bool
	gzipErr               error
}

func (f *findings) note(c *chunk) {
	if f.damaged == 0 {
		f.firstDamaged = f.lines + c.firstDamaged + 1
	}
	f.counts.States += c.counts.States
	f.counts.Events += c.counts.Events
	f.counts.Messages += c.counts.Messages
	f.reach = max(f.reach, c.reach)
	f.lines += c.lines
	f.damaged += c.damaged
	f.otherThreads += c.otherThreads
}

// Status implements [trace.Stream].
func (r *Reader) Status() trace.Status {
	t := &r.events
	s := trace.Status{Incomplete: r.cutOff || r.gzipErr != nil || r.damaged > 0 || t.late > 0}
	note := func(applies bool, format string, args ...any) {
		if applies {
			s.Notes = append(s.Notes, r.path+": "+fmt.Sprintf(format, args...))
		}
	}
	note(r.gzipErr != nil, "its gzip data is cut off or damaged (%v)", r.gzipErr)
	note(r.cutOff, "it is cut off at %v of %v", r.definitions.End, r.length)
	note(r.reach > r.length, "its records go on until %v, though its header says %v", r.reach, r.length)
	note(r.damaged > 0, "lines left out because they are not records of this run: %d, the first being line %d", r.damaged, r.firstDamaged)
	note(t.late > 0, "it is not sorted by time, so results are unreliable; records moved to a later time: %d", t.late)
	note(t.unbalanced > 0, "calls and functions that lack a beginning or an end, or nest more than %d deep: %d", maxDepth, t.unbalanced)
	note(t.strangers > 0, "collectives that wait for no one because their communicator is not defined: %d", t.strangers)
	note(r.otherThreads > 0, "only each rank's first thread is read; records of other threads: %d", r.otherThreads)
	note(r.silent > 0, "ranks without events: %d", r.silent)
	return s
}
