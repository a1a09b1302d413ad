package perf

// inherited is the source for targets of many threads. It opens afresh for each
// Start, so that a stopped set burdens no thread and holds no descriptor.
type inherited struct{ plan *plan }

func (s inherited) acquire([]Count) (*counters, error) {
	c := &counters{plan: s.plan}
	open := c.openOn
	if s.plan.target == Children {
		open = c.openForChildren
	}
	var err error
	c.complete, err = EachThread(s.plan.target.pid, open, c.close)
	return c, s.plan.events[0].Explain(err, s.plan.target.pid)
}

func (inherited) release(c *counters) { c.close() }
func (inherited) close()              {}

func (c *counters) openForChildren(tid int) error {
	fd, err := openAnchor(tid)
	if err != nil {
		return err
	}
	c.fds = append(c.fds, fd)
	return c.openOn(tid)
}

// openAnchor opens an event that is not inherited. Without one the kernel may
// swap a thread's events with its child's identical ones to save work, the
// child's exec uses up the originals' enable_on_exec, and later children count 0.
func openAnchor(tid int) (fd int, err error) {
	anchor := dummy(software)
	anchor.Mode = UserMode
	return Open(anchor.Attr(anchor.Encodings[0]), tid, AnyCPU, NoLeader)
}
