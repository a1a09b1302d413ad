package waits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/traceprofile"
)

// These are not counted as waiting, but delays and the critical path pass through them.
const (
	forWork  = Kinds + iota // a location idles until a message is sent
	forBirth                // a goroutine is yet to be created
)

// A point is a moment at a location of the trace.
type point struct {
	time time.Duration
	site
}

// A site is a call, by its first entry in its location's log.
type site struct{ location, entry int32 }

// These stand for a site's entry.
const (
	noCall      = -1
	earlierCall = -2 // the one that began at the point's time
)

// A wait is a stretch in which one location could not go on until another reached a site.
type wait struct {
	start, end time.Duration
	at, cause  site
	previous   int32 // the last wait for a message between the two, or -1; until they are sorted, its own number
	kind       Kind
}

// A call is a stay in a region in which a location may wait for others.
type call struct {
	point             // of entering
	leave, blocked    time.Duration
	sender, receiver  point // the latest of each that it needed
	outer             *call
	round             *round
	node              profile.Node
	unmatched         int32
	flags             trace.Flags
	left, hasMessages bool
}

// blocks reports whether time in a context within c can be waiting.
func (c *call) blocks(node profile.Node, role trace.Role) bool {
	return node == c.node || role == trace.Wait || role == trace.Tracer
}

// A recorder turns events into lines and waits.
type recorder struct {
	defs   *trace.Definitions
	lines  []line
	waits  []wait
	roles  []trace.Role // by node
	merged []int32      // by node: where mergeRepeats last put it
	slots  []int32      // by context: its latest entry
	free   []*call

	shutdown point // the last to enter MPI_Finalize
	skewed   int   // waits that ended before their cause
	messages
	rounds
}

func newRecorder(defs *trace.Definitions) *recorder {
	return &recorder{
		defs: defs, roles: make([]trace.Role, 1), merged: make([]int32, 1), shutdown: point{site: site{location: -1}},
		messages: messages{posts: map[key][]time.Duration{}, unsettled: map[*call]bool{}},
		rounds:   rounds{gathering: map[key]*round{}},
	}
}

// extend makes i an index of s.
func extend[T any](s []T, i int) []T { return append(s, make([]T, max(0, i+1-len(s)))...) }

func (r *recorder) take(e *trace.Event, in traceprofile.Context) {
	if e.Kind == trace.Value || e.Kind == trace.Sample || e.Kind == trace.Gap {
		return
	}
	if int(e.Location) >= len(r.lines) {
		r.lines = extend(r.lines, len(r.defs.Locations)-1)
	}
	if int(in.Index) >= len(r.slots) {
		r.slots, r.roles, r.merged = extend(r.slots, int(in.Index)), extend(r.roles, int(in.Node)), extend(r.merged, int(in.Node))
	}
	l := &r.lines[e.Location]
	if !l.begun {
		l.begun, l.since, l.born, l.started, l.in = true, e.Time, e.Time, e.Time, in
	}
	r.spend(l, e.Time)
	switch e.Kind {
	case trace.Enter:
		r.enter(l, e, in)
	case trace.Leave:
		r.leave(l, e)
		l.in = in
	default:
		l.worked, l.resting = e.Time, false
		r.communicate(l, e)
	}
}

func mayWait(role trace.Role) bool { return role == trace.Flow || role.Meets() }

func (r *recorder) enter(l *line, e *trace.Event, in traceprofile.Context) {
	role := r.defs.Regions[e.Ref].Role
	l.in, r.roles[in.Node] = in, role
	if !l.resting || role != trace.Wait {
		l.worked, l.resting = e.Time, false
	}
	switch {
	case role == trace.Work:
	case mayWait(role):
		l.cut()
		if len(r.free) == 0 {
			r.free = append(r.free, new(call))
		}
		c := r.free[len(r.free)-1]
		*c = call{point: point{e.Time, site{e.Location, r.open(l)}}, outer: l.call, node: in.Node, flags: e.Flags}
		if l.call, r.free = c, r.free[:len(r.free)-1]; role != trace.Flow {
			l.idle.from = e.Time
			r.arrive(c, e, role)
		}
		if role == trace.Startup {
			l.started = e.Time
		}
	case role == trace.Wait && l.call == nil:
		l.cut()
		l.idle = spell{e.Time, e.Time}
	case role == trace.Shutdown:
		l.cut()
		if last := r.shutdown; last.location < 0 || e.Time > last.time || e.Location < last.location {
			r.shutdown = point{e.Time, site{e.Location, noCall}}
		}
	}
}

func (r *recorder) leave(l *line, e *trace.Event) {
	switch role := r.defs.Regions[e.Ref].Role; {
	case role == trace.Wait && l.call == nil:
		l.cut()
		l.resting = true
	case mayWait(role) && l.call != nil:
		l.cut()
		c := l.call
		l.call, c.leave, c.left = c.outer, e.Time, true
		l.resting = e.Flags&trace.Inferred != 0 // it was still blocked when the trace ended
		switch {
		case c.unmatched > 0:
			r.unsettled[c] = true
		case c.hasMessages:
			r.settle(c)
		case c.round != nil:
			r.depart(c.round)
		default:
			r.free = append(r.free, c)
		}
	}
	if !l.resting {
		l.worked = e.Time
	}
}

// waitFor records that c waited, if its cause came after it began.
func (r *recorder) waitFor(c *call, cause point, kind Kind) bool {
	end := min(cause.time, c.leave)
	length := min(end-c.time, c.blocked)
	if length <= 0 {
		return false
	}
	if end < cause.time {
		r.skewed++
	}
	r.add(wait{start: end - length, end: end, at: c.site, cause: cause.site, kind: kind})
	return true
}

func (r *recorder) add(w wait) {
	w.previous = int32(len(r.waits))
	r.waits = append(r.waits, w)
}

// finish puts the waits in order, and takes them out of the logs.
func (r *recorder) finish() {
	for _, c := range slices.SortedFunc(maps.Keys(r.unsettled), func(a, b *call) int {
		return cmp.Or(cmp.Compare(a.location, b.location), cmp.Compare(a.entry, b.entry))
	}) {
		r.settle(c)
	}
	for i := range r.lines {
		r.lines[i].cut()
	}
	slices.SortFunc(r.waits, func(a, b wait) int {
		if a.end != b.end {
			return cmp.Compare(a.end, b.end)
		}
		return cmp.Compare(a.previous, b.previous)
	})
	lastMet := map[[2]int32]int32{} // plus one
	for i := range r.waits {
		w := &r.waits[i]
		l := &r.lines[w.at.location]
		if n := len(l.waits); n > 0 { // those of nested calls could overlap
			w.start = max(w.start, r.waits[l.waits[n-1]].end)
		}
		l.waits = append(l.waits, int32(i))
		r.deduct(l, w)
		pair := [2]int32{min(w.at.location, w.cause.location), max(w.at.location, w.cause.location)}
		if w.previous = lastMet[pair] - 1; w.kind < AtBarrier || w.kind >= Kinds {
			lastMet[pair] = int32(i) + 1
		}
	}
}

func (r *recorder) deduct(l *line, w *wait) {
	if w.kind == forWork {
		w.at.entry = int32(l.after(w.start))
	}
	if w.kind == forBirth || w.start >= w.end {
		return
	}
	c, rest := call{node: l.log[w.at.entry].node}, w.end-w.start
	for i := int(w.at.entry); rest > 0 && i < len(l.log); i++ {
		e := &l.log[i]
		if start := l.start(i); start >= w.end && start != e.end {
			break
		}
		if c.blocks(e.node, r.roles[e.node]) {
			taken := min(rest, e.spent)
			e.spent, rest = e.spent-taken, rest-taken
		}
	}
}

func (r *recorder) notes() (notes []string) {
	for _, n := range []struct {
		count int
		text  string
	}{
		{r.sends, "messages that were sent but not received"},
		{r.receives, "messages that were received but not sent, whose waiting is left out"},
		{len(r.gathering), "rounds of barriers or collectives that lack a party, whose waiting is left out"},
		{r.skewed, "waits that end before their cause, so clocks disagree and the results are rough"},
	} {
		if n.count > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d", n.text, n.count))
		}
	}
	return notes
}
