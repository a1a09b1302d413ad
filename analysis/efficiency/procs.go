package efficiency

import (
	"slices"
	"time"
)

// lookahead is how many changes the scheduler stays behind the trace. A goroutine outside
// all regions works only if it has another event to come, and that takes waiting to know.
const lookahead = 1 << 19

// A scheduler puts working goroutines on Ps. Each goes back to its last P if that
// is free, or else takes the first free one, or else waits for one.
type scheduler struct {
	grid    *grid
	pools   []*pool  // by process
	changes []change // a ring
	noted   int64
	missed  time.Duration // work that was known too late
}

type pool struct {
	size   int
	procs  []*account
	busy   int
	queued []*task
}

// A task is a goroutine.
type task struct {
	pool    *pool
	proc    *account // its present or last one
	place   int      // in the queue, from 1
	running bool

	working, unsure bool // as last noted
	change          int64
	changed         time.Duration
}

type change struct {
	task    *task
	time    time.Duration
	working bool
}

// newTask returns nil if the process does not say how many Ps it has.
func (s *scheduler) newTask(process, procs int) *task {
	if procs <= 0 {
		return nil
	}
	for len(s.pools) <= process {
		s.pools = append(s.pools, nil)
	}
	if s.pools[process] == nil {
		s.pools[process] = &pool{size: procs}
	}
	return &task{pool: s.pools[process]}
}

// note takes a goroutine's state after an event.
func (s *scheduler) note(t *task, now time.Duration, working, outside bool) {
	if t.unsure {
		if t.working = s.noted-t.change <= lookahead; t.working {
			s.changes[t.change%lookahead].working = true
		} else {
			s.missed += now - t.changed
		}
	}
	if t.unsure = outside; !outside && working == t.working && s.grid.step == 0 {
		return
	}
	t.working, t.change, t.changed = working && !outside, s.noted, now
	if c := (change{t, now, t.working}); s.noted < lookahead {
		s.changes = append(s.changes, c)
	} else {
		oldest := &s.changes[s.noted%lookahead]
		s.apply(*oldest)
		*oldest = c
	}
	s.noted++
}

func (s *scheduler) finish() {
	for i := s.noted - int64(len(s.changes)); i < s.noted; i++ {
		s.apply(s.changes[i%lookahead])
	}
}

func (s *scheduler) apply(c change) {
	t, p := c.task, c.task.pool
	switch {
	case c.working == (t.running || t.place > 0):
	case c.working && p.busy == p.size:
		p.queued = append(p.queued, t)
		t.place = len(p.queued)
	case c.working:
		if t.proc == nil || t.proc.working {
			t.proc = p.idle(c.time)
		}
		s.advance(t.proc, c.time)
		t.proc.working, t.running = true, true
		p.busy++
	case t.place > 0:
		p.dequeue(t)
	case len(p.queued) > 0:
		heir := p.queued[0]
		p.dequeue(heir)
		heir.proc, heir.running, t.running = t.proc, true, false
	default:
		s.advance(t.proc, c.time)
		t.proc.working, t.running = false, false
		p.busy--
	}
	if t.proc != nil && s.grid.step > 0 {
		s.advance(t.proc, c.time)
		t.proc.events++
	}
}

func (s *scheduler) advance(proc *account, t time.Duration) {
	if s.grid.step > 0 {
		s.grid.read(proc, t)
	}
	proc.advance(t)
}

func (p *pool) idle(now time.Duration) *account {
	if p.busy == len(p.procs) {
		p.procs = append(p.procs, &account{born: now, now: now})
		return p.procs[p.busy]
	}
	return p.procs[slices.IndexFunc(p.procs, func(a *account) bool { return !a.working })]
}

func (p *pool) dequeue(t *task) {
	last := p.queued[len(p.queued)-1]
	p.queued[t.place-1], last.place = last, t.place
	p.queued, t.place = p.queued[:len(p.queued)-1], 0
}

// accounts returns the Ps that were used, and how many there are in all.
func (s *scheduler) accounts() (used []*account, all int) {
	for _, p := range s.pools {
		if p != nil {
			used, all = append(used, p.procs...), all+p.size
		}
	}
	return used, all
}
