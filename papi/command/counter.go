package command

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// An Interval is what was counted between two times, given from the run's beginning.
type Interval struct {
	Start, End time.Duration
	Values     []papi.Value
}

// A counter is an event set with a clock.
type counter struct {
	set     *papi.EventSet
	options Options
	escaped bool // as in Run

	began    time.Time
	ticks    <-chan time.Time // nil without intervals
	reported time.Duration    // the end of the last interval
	err      error            // that ended the intervals
}

func newCounter(options Options) (*counter, error) {
	if options.Interval > 0 && options.OnInterval == nil {
		return nil, errors.New("command: Interval is set without OnInterval")
	}
	if len(options.Events) == 0 {
		options.Events = []string{DefaultEvents}
	}
	scope := papi.Children
	if options.PID != 0 {
		scope = papi.PID(options.PID)
	}
	set, err := papi.NewEventSet(scope, options.Events...)
	return &counter{set: set, options: options}, err
}

func (c *counter) start() error {
	err := c.set.Start()
	if err == nil && c.options.PID != 0 {
		err = countsNothing(c.set) // a command at least has its times
	}
	c.began, c.reported, c.ticks = time.Now(), 0, time.Tick(c.options.Interval)
	return err
}

// lap reports an interval and begins the next.
func (c *counter) lap() {
	end := time.Since(c.began)
	values, err := c.set.Accum(nil)
	if c.err = err; err == nil {
		c.report(values, end)
	}
	if c.err != nil {
		c.ticks = nil
	}
}

func (c *counter) report(values []papi.Value, end time.Duration) {
	c.err = c.options.OnInterval(Interval{c.reported, end, c.marked(values)})
	c.reported = end
}

func (c *counter) stop() (Run, error) {
	run := Run{Elapsed: time.Since(c.began), Escaped: c.escaped}
	values, err := c.set.Stop()
	if c.options.Interval <= 0 {
		run.Values = c.marked(values)
	} else if c.err == nil && err == nil {
		c.report(values, run.Elapsed)
	}
	return run, cmp.Or(c.err, err)
}

// marked marks the values that an escaped program may have cut short.
func (c *counter) marked(values []papi.Value) []papi.Value {
	for i, v := range values {
		if c.escaped && v.Err() == nil && !strings.HasPrefix(v.Event(), "ebpf:::") {
			values[i] = v.WithMarks(papi.Incomplete)
		}
	}
	return values
}

// countsNothing returns the first event's error if no event will ever have a value.
func countsNothing(set *papi.EventSet) error {
	values, err := set.Read(nil)
	for _, v := range values {
		if v.Err() == nil || errors.Is(v.Err(), papi.ErrNoValue) {
			return nil
		}
		err = cmp.Or(err, v.Err())
	}
	return err
}
