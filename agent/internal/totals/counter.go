package totals

import (
	"context"
	"errors"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// patience is how long a library's callback is waited for.
const patience = 500 * time.Millisecond

var errLate = errors.New("its callback has not returned")

// A counter has one event's set on a goroutine of its own, so that a callback
// that hangs costs only that event.
type counter struct {
	event   string
	asked   chan struct{}
	answers chan papi.Value
	closed  chan struct{}
	late    bool // an answer is owed
}

func startCounter(event, admitted string) *counter {
	c := &counter{event: event, asked: make(chan struct{}, 1), answers: make(chan papi.Value, 1), closed: make(chan struct{})}
	go c.run(admitted)
	return c
}

func (c *counter) run(event string) {
	defer close(c.closed)
	set, err := papi.NewEventSet(papi.Process, event)
	if err == nil {
		defer set.Close()
		err = set.Start()
	}
	for range c.asked {
		var values []papi.Value
		if err == nil {
			values, err = set.Read(nil)
		}
		if err != nil {
			values = []papi.Value{papi.InvalidValue(err)}
		}
		c.answers <- values[0]
	}
}

func readAll(counters []*counter) []Reading {
	for _, c := range counters {
		if c.late && len(c.answers) > 0 {
			<-c.answers // stale by now
			c.late = false
		}
		if !c.late {
			c.asked <- struct{}{}
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	readings := make([]Reading, len(counters))
	for i, c := range counters {
		readings[i] = newReading(c.event, c.await(ctx))
	}
	return readings
}

func (c *counter) await(ctx context.Context) papi.Value {
	if !c.late {
		select {
		case v := <-c.answers:
			return v
		case <-ctx.Done():
		}
		if c.late = len(c.answers) == 0; !c.late {
			return <-c.answers
		}
	}
	return papi.InvalidValue(errLate)
}

func closeAll(counters []*counter) {
	for _, c := range counters {
		close(c.asked)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for _, c := range counters {
		if !c.late {
			select {
			case <-c.closed:
			case <-ctx.Done():
			}
		}
	}
}
