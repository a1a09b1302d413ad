package feed

import (
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// A counted event has a set to itself, so that a callback which hangs costs no other.
type counted struct {
	set     *papi.EventSet
	start   time.Time
	reading caller[papi.Value]

	mu    sync.Mutex
	total total
}

func count(event string) (*counted, error) {
	set, err := papi.NewEventSet(papi.Process, Optional(event))
	if err != nil {
		return nil, err
	}
	c := &counted{set: set, start: time.Now(), total: newTotal(event)}
	// Start reads callbacks too. If it is late, the event has no value until it returns.
	failed := make(chan error, 1)
	c.reading.start(func() papi.Value {
		failed <- set.Start()
		return papi.Value{}
	}).wait(context.Background())
	if len(failed) > 0 {
		if err := <-failed; err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *counted) read() papi.Value {
	values, err := c.set.Read(nil)
	if err != nil {
		return papi.InvalidValue(err)
	}
	return values[0]
}

// close does not wait long for a set that is stuck in a callback.
func (c *counted) close() {
	_, _ = new(caller[error]).start(c.set.Close).wait(context.Background())
}

func (c *counted) family(value papi.Value) Family {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total.family([]papi.Point{{Start: c.start, Value: value}})
}

// A total makes the family of an event that is read from a set or a region watch.
type total struct {
	Family
	mayFall, described bool
	highest            map[string]papi.Value // by the value of the series' first label
}

// falling matches a subtraction, a negative factor or a sum of recorded values.
var falling = regexp.MustCompile(`(^|[\s(=])-|(?i):SUM\b`)

func newTotal(event string) total {
	t := total{Family: Family{ID: ID{Event: event, Kind: papi.Instant}}, mayFall: falling.MatchString(event)}
	t.Library, t.Name = Split(event)
	return t
}

// describe waits for a first value, since the event may be declared late.
func (t *total) describe() {
	t.described = true
	if name, err := papi.ParseName(t.Event); err == nil {
		statistic := name.Statistic
		name.Labels, name.Statistic, name.Optional = nil, "", false
		if found := papi.Events(name.String()); len(found) == 1 {
			if t.Help = found[0].Help; statistic != "CNT" {
				t.Unit = found[0].Unit
			}
		}
	}
}

// family learns the kind from the values. It keeps a counter from going down, as
// an estimate can, since that would be taken for a restart.
func (t *total) family(points []papi.Point) Family {
	if t.highest == nil {
		t.highest = map[string]papi.Value{}
	}
	for i := range points {
		p := &points[i]
		if !t.described && p.Value.Err() == nil {
			t.describe()
		}
		if p.Value.Kind() != papi.Cumulative || t.mayFall {
			continue
		}
		t.Kind = papi.Cumulative
		series := ""
		if len(p.Labels) > 0 {
			series = p.Labels[0].Value
		}
		if p.Value.Float() < t.highest[series].Float() {
			p.Value = t.highest[series]
		}
		t.highest[series] = p.Value
	}
	f := t.Family
	f.Points = points
	return f
}
