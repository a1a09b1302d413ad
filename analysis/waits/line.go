package waits

import (
	"slices"
	"sort"
	"time"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/traceprofile"
)

// A line is the history of one of the trace's locations. It is cut into epochs where the
// location communicates or idles, and an epoch keeps only the time spent in each context.
type line struct {
	since   time.Duration
	in      traceprofile.Context
	log     []entry
	epoch   int32 // the first entry of the open one
	crowded int32 // the size at which the open epoch is next searched for repeats
	call    *call // the innermost that is open

	begun, chosen, received bool
	resting                 bool // it has only left regions, and promptly, since it last idled

	born, worked time.Duration // its first event, and the end of its last work
	started      time.Duration // when it entered MPI_Init, or else was born
	startWait    time.Duration // for the others, in MPI_Init
	idle         spell         // its last, until it communicates

	rounds []attendance
	waits  []int32 // the recorder's, in order of time
	sums   *checkpoints
}

// An entry is the time spent in one context during the epoch that ends at a time.
type entry struct {
	end, spent time.Duration
	node       profile.Node
}

// A spell is a stay in a [trace.Wait] region.
type spell struct{ from, to time.Duration }

// spend logs the time until now.
func (r *recorder) spend(l *line, now time.Duration) {
	spent := now - l.since
	if spent <= 0 {
		return
	}
	l.since = now
	if role := r.roles[l.in.Node]; l.call != nil && l.call.blocks(l.in.Node, role) {
		l.call.blocked += spent
	} else if role == trace.Wait {
		l.idle.to = now
	} else if l.resting && role == trace.Work && now-l.idle.to > (l.idle.to-l.idle.from)/promptly {
		l.resting = false // this is more than winding up
	}
	// Goroutines share their contexts, so the slot may be another's.
	if i := r.slots[l.in.Index]; i >= l.epoch && int(i) < len(l.log) && l.log[i].node == l.in.Node {
		l.log[i].spent += spent
		return
	}
	l.log[r.open(l)].spent = spent
	if int32(len(l.log))-l.epoch > l.crowded+16 {
		r.mergeRepeats(l)
	}
}

// open adds an entry for the context that l is in.
func (r *recorder) open(l *line) int32 {
	i := int32(len(l.log))
	l.log, r.slots[l.in.Index] = append(l.log, entry{node: l.in.Node}), i
	return i
}

func (r *recorder) mergeRepeats(l *line) {
	kept := l.log[:l.epoch]
	for _, e := range l.log[l.epoch:] {
		if i := r.merged[e.node]; i >= l.epoch && int(i) < len(kept) && kept[i].node == e.node {
			kept[i].spent += e.spent
		} else {
			r.merged[e.node], kept = int32(len(kept)), append(kept, e)
		}
	}
	l.log, l.crowded = kept, 2*(int32(len(kept))-l.epoch)
}

// cut ends the open epoch.
func (l *line) cut() {
	for i := int(l.epoch); i < len(l.log); i++ {
		l.log[i].end = l.since
	}
	l.epoch, l.crowded = int32(len(l.log)), 0
}

// after returns the first entry that ends after t.
func (l *line) after(t time.Duration) int {
	return sort.Search(len(l.log), func(i int) bool { return l.log[i].end > t })
}

// start returns when the epoch begins whose first entry is i.
func (l *line) start(i int) time.Duration {
	if i == 0 {
		return l.born
	}
	return l.log[i-1].end
}

// times is nanoseconds by context. Clearing it takes as long as filling it did.
type times struct {
	of    []float64
	nodes []profile.Node
	has   []bool
}

func newTimes(nodes int) *times { return &times{of: make([]float64, nodes), has: make([]bool, nodes)} }

func (t *times) add(entries []entry, factor float64) {
	for _, e := range entries {
		if t.of[e.node] += factor * float64(e.spent); !t.has[e.node] {
			t.has[e.node], t.nodes = true, append(t.nodes, e.node)
		}
	}
}

func (t *times) clear() {
	for _, n := range t.nodes {
		t.of[n], t.has[n] = 0, false
	}
	t.nodes = t.nodes[:0]
}

// sum adds what l did between two times. An epoch that is partly between them counts in proportion.
func (l *line) sum(t *times, from, to time.Duration, factor float64) {
	if from = max(from, l.born); from >= to {
		return
	}
	part := func(first int) (next int) {
		start, end := l.start(first), l.log[first].end
		for next = first; next < len(l.log) && l.log[next].end == end; {
			next++
		}
		t.add(l.log[first:next], factor*float64(min(end, to)-max(start, from))/float64(end-start))
		return next
	}
	i := l.after(from)
	if i < len(l.log) && l.start(i) < from {
		i = part(i)
	}
	j := i
	for j < len(l.log) && l.log[j].end <= to {
		if j++; j-i > shortRun {
			j = l.after(to)
		}
	}
	l.sumEntries(t, i, j, factor)
	if j < len(l.log) && l.start(j) < to {
		part(j)
	}
}

// shortRun is how many entries are quicker to read than to search.
const shortRun = 64

// checkpoints has a log's running totals after every so many entries. With them a
// long stretch costs as much as the location has contexts, however often it is asked for.
type checkpoints struct {
	every  int
	totals [][]entry
}

func (l *line) sumEntries(t *times, i, j int, factor float64) {
	if j-i > 4*shortRun {
		if l.sums == nil {
			l.sums = newCheckpoints(l.log)
		}
		every := l.sums.every
		if first, last := (i+every-1)/every, j/every; first < last {
			t.add(l.log[i:first*every], factor)
			t.add(l.sums.totals[last], factor)
			t.add(l.sums.totals[first], -factor)
			i = last * every
		}
	}
	t.add(l.log[i:j], factor)
}

func newCheckpoints(log []entry) *checkpoints {
	indexes := map[profile.Node]int{}
	var running []entry
	for _, e := range log {
		if _, known := indexes[e.node]; !known {
			indexes[e.node], running = len(running), append(running, entry{node: e.node})
		}
	}
	c := &checkpoints{every: max(shortRun, 4*len(running)), totals: [][]entry{nil}}
	for run := range slices.Chunk(log, c.every) {
		for _, e := range run {
			running[indexes[e.node]].spent += e.spent
		}
		c.totals = append(c.totals, slices.Clone(running))
	}
	return c
}
