package perf

// A Cadence says how often to sample. One of its fields is set.
type Cadence struct {
	Period int64 // of the event's count, in each thread
	Rate   int64 // samples per second for which a thread runs
}

// IsClock reports whether the event is CPU time, in nanoseconds.
func (e Event) IsClock() bool { return e.nature == clock }
