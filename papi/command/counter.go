package command

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/papi"
)

// An Interval is what was counted between two times, given from the run's beginning.
type Interval struct {
	Start, End time.Duration
	Values     []papi.Value
	Units      []string // of the values, as in [Stat]
}

// A counter is an event set with a clock.
type counter struct {
	set     *remote.EventSet
	options Options
	escaped bool // as in Run

	began    time.Time
	ticks    <-chan time.Time // nil without intervals
	reported time.Duration    // the end of the last interval
	err      error            // that ended the intervals
	missing  error            // why an event that is not optional was never found in the last run
	units    map[string]string
}

func newCounter(options Options) (*counter, error) {
	if options.Interval > 0 && options.OnInterval == nil {
		return nil, errors.New("command: Interval is set without OnInterval")
	}
	if len(options.Events) == 0 {
		options.Events = []string{DefaultEvents}
	}
	c := &counter{options: options, units: map[string]string{}}
	var err error
	if options.PID != 0 {
		c.set, err = remote.NewEventSet(options.PID, options.Events...)
	} else {
		c.set, err = remote.NewChildrenSet(options.Events...)
	}
	return c, err
}

func (c *counter) start() error {
	err := c.set.Start()
	if err == nil && c.options.PID != 0 {
		err = countsNothing(c.set.EventSet) // a command at least has its times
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
	c.err = c.options.OnInterval(Interval{c.reported, end, c.marked(values), c.unitsOf(values)})
	c.reported = end
}

func (c *counter) stop() (Run, error) {
	run := Run{Elapsed: time.Since(c.began), Escaped: c.escaped}
	values, err := c.set.Stop()
	c.missing = firstMissing(values)
	if c.options.Interval <= 0 {
		run.Values, run.Units = c.marked(values), c.unitsOf(values)
	} else if c.err == nil && err == nil {
		c.report(values, run.Elapsed)
	}
	return run, cmp.Or(c.err, err)
}

// marked marks the values that an escaped program may have cut short.
func (c *counter) marked(values []papi.Value) []papi.Value {
	for i, v := range values {
		if c.escaped && v.Err() == nil && !isOutsidePerf(v.Event()) {
			values[i] = v.WithMarks(papi.Incomplete)
		}
	}
	return values
}

func isOutsidePerf(event string) bool {
	name, err := papi.ParseName(event)
	return err == nil && name.Component != "perf"
}

func (c *counter) unitsOf(values []papi.Value) (units []string) {
	for _, v := range values {
		unit, known := c.set.Unit(v.Event())
		if !known {
			if unit, known = c.units[v.Event()]; !known {
				_, unit = Describe(v)
				c.units[v.Event()] = unit
			}
		}
		units = append(units, unit)
	}
	return units
}

// firstMissing finds the bad names that only running the command could show.
func firstMissing(values []papi.Value) error {
	for _, v := range values {
		e, named := errors.AsType[*papi.EventError](v.Err())
		switch {
		case errors.Is(v.Err(), remote.ErrNoAgent):
			return v.Err()
		case !named || strings.HasSuffix(e.Event, "?") || !strings.HasPrefix(e.Event, "sde:::") && !strings.HasPrefix(e.Event, "go:::"):
		case errors.Is(e, papi.ErrUnknownEvent), errors.Is(e, papi.ErrBadName):
			return e
		}
	}
	return nil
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
