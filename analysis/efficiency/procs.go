package efficiency

import "time"

// lookahead is how many changes the scheduler stays behind the trace. A goroutine outside
// all regions works only if it has another event to come, and that takes waiting to know.
const lookahead = 1 << 19

// A scheduler gives working goroutines Ps: the n-th is busy while n or more work. Which
// P the runtime really chose is chance, and would make equal rounds look different.
type scheduler struct {
	grid    *grid
	pools   []*pool  // by process
	changes []change // a ring
	noted   int64
	missed  time.Duration // work that was known too late
}

type pool struct {
	size, working int
	procs         []*account
}

// A task is a goroutine.
type task struct {
	pool    *pool
	counted bool // among its pool's working ones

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
	p := c.task.pool
	if c.working != c.task.counted {
		n := p.working
		if c.task.counted = c.working; c.working {
			p.working++
		} else {
			n--
			p.working--
		}
		if n < p.size {
			s.occupy(p, n, c)
		}
	}
	if s.grid.step > 0 && len(p.procs) > 0 {
		s.advance(p.procs[0], c.time)
		p.procs[0].events++
	}
}

func (s *scheduler) occupy(p *pool, n int, c change) {
	if n == len(p.procs) {
		p.procs = append(p.procs, &account{born: c.time, now: c.time})
	}
	s.advance(p.procs[n], c.time)
	p.procs[n].working = c.working
}

func (s *scheduler) advance(proc *account, t time.Duration) {
	if s.grid.step > 0 {
		s.grid.read(proc, t)
	}
	proc.advance(t)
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
