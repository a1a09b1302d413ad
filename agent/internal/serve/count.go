package serve

import (
	"context"
	"errors"
	"fmt"

	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/internal/bridge"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/papi"
)

// A counting is an event set that runs for a client.
type counting struct {
	set    *papi.EventSet
	names  []papi.Name
	units  []wire.Text
	known  []bool   // whether the unit is
	events []string // the names without their suffixes
}

func count(ctx context.Context, call *Call) error {
	var args wire.Counting
	if err := call.Args(&args); err != nil {
		return err
	}
	c, err := newCounting(args)
	if err != nil {
		return err
	}
	defer c.set.Close()
	bridge.BoundWaits(c.set)
	if err := c.set.Start(); err != nil {
		return err
	}
	if args.WholeLife {
		bridge.Rewind(c.set)
	}
	for reading := c.encode(nil); ; {
		if err := call.Send(reading); err != nil || reading.Last {
			return err
		}
		step := wire.Stop
		unasked := call.Receive(ctx, &step)
		if unasked != nil && ctx.Err() == nil {
			return unasked
		}
		if reading, err = c.take(step); err != nil {
			return err
		}
		reading.Unasked = unasked != nil
	}
}

func newCounting(args wire.Counting) (*counting, error) {
	texts, err := splitLists(args.Events)
	if err != nil {
		return nil, err
	}
	c := &counting{units: make([]wire.Text, len(texts)), known: make([]bool, len(texts))}
	for i, text := range texts {
		name, err := ownName(text)
		if err != nil {
			return nil, err
		}
		c.names, c.events = append(c.names, name), append(c.events, wholeEvent(text))
		name.Optional = name.Optional || args.WholeLife
		texts[i] = name.String()
	}
	c.set, err = papi.NewEventSet(papi.Process, texts...)
	return c, err
}

func (c *counting) take(step wire.Step) (_ wire.Reading, err error) {
	var values []papi.Value
	switch step {
	case wire.Read:
		values, err = c.set.Read(nil)
	case wire.Reset:
		values, err = c.set.Accum(nil)
	case wire.Stop:
		values, err = c.set.Stop()
	default:
		err = fmt.Errorf("an event set has no step %.80q", step)
	}
	if err != nil {
		return wire.Reading{}, err
	}
	if step == wire.Stop {
		c.explainMissing(values)
	}
	reading := c.encode(values)
	reading.Last = step == wire.Stop
	return reading, nil
}

// explainMissing gives each event that never came the error that asking for it
// now would, which has the nearest name.
func (c *counting) explainMissing(values []papi.Value) {
	for i, v := range values {
		if v.Err() == nil || c.names[i].Optional {
			continue
		}
		set, err := papi.NewEventSet(papi.Process, c.names[i].String())
		set.Close()
		if err != nil && (errors.Is(v.Err(), registry.ErrUndeclared) || !errors.Is(v.Err(), papi.ErrNoValue)) {
			values[i] = papi.InvalidValue(err)
		}
	}
}

func (c *counting) encode(values []papi.Value) wire.Reading {
	var units map[string]string
	for i, v := range values {
		if c.known[i] || v.Err() != nil {
			continue
		}
		if units == nil {
			units = map[string]string{}
			for _, e := range papi.Events(c.events...) {
				units[e.Name] = e.Unit
			}
		}
		if c.known[i] = true; c.names[i].Statistic != "CNT" {
			c.units[i] = wire.Text(units[c.events[i]])
		}
	}
	return wire.Reading{Values: wire.Each(values, wire.EncodeValue), Units: c.units}
}
