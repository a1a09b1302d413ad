package otf2

import (
	"math"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	// maxLookahead is how many events into a collective its communicator is looked for.
	maxLookahead = 1024
	// maxUnwind is how many missing leaves are inferred from one that skips them.
	maxUnwind = 256
)

// A cursor turns one location's records into events.
type cursor struct {
	scanner
	reader   *Reader
	source   *source
	location int32

	shift, time, end time.Duration

	queue   []trace.Event
	meeting int // where the queue has the Enter of a collective that is not yet known, or -1

	open     []int32
	blocking []blockingSend
	sends    map[uint64]trace.Event   // by request
	posts    map[uint64]time.Duration // by request
	teams    []*communicator
	finished bool
}

// more returns the next events, and none at the end.
func (c *cursor) more() []trace.Event {
	c.queue, c.meeting = c.queue[:0], -1
	for !c.finished && (len(c.queue) == 0 || c.meeting >= 0 && len(c.queue) < maxLookahead) {
		if !c.next() {
			c.finish()
			break
		}
		at := c.reader.archive.duration(c.source.correct(c.ticks)) + c.shift
		if at < c.time || at > c.end {
			c.reader.backwards++
		} else {
			c.time = at
		}
		if !c.translate() {
			c.reader.unknown++
		}
	}
	return c.queue
}

func (c *cursor) finish() {
	if err := c.failure(); err != nil {
		if c.reader.broken++; c.reader.firstBreak == nil {
			c.reader.firstBreak = err
		}
	}
	c.unwind(0)
	c.finished, c.buffer, c.unread = true, nil, nil
}

func (c *cursor) add(kind trace.Kind, ref int32) *trace.Event {
	c.queue = append(c.queue, trace.Event{Time: c.time, Location: c.location, Kind: kind, Ref: ref})
	return &c.queue[len(c.queue)-1]
}

func (c *cursor) id(kind int) uint64 { return c.source.global(kind, c.number()) }

// translate reports whether all that the record refers to is defined.
func (c *cursor) translate() bool {
	a := c.reader.archive
	switch c.kind {
	case enterEvent, leaveEvent:
		region, known := a.regions[c.id(regionIDs)]
		return known && c.cross(region, c.kind == enterEvent)
	case enterContextEvent, leaveContextEvent:
		region, known := a.contexts[c.id(contextIDs)]
		return known && c.cross(region, c.kind == enterContextEvent)
	case sendEvent, startSendEvent, receiveEvent, completeReceiveEvent:
		return c.message()
	case completeSendEvent, startReceiveEvent, cancelEvent:
		c.request(c.number())
	case endCollectiveEvent:
		return c.collective()
	case beginTeamEvent:
		c.teams = append(c.teams, a.comms[c.id(communicatorIDs)])
	case endTeamEvent:
		c.teams = c.teams[:max(len(c.teams)-1, 0)]
	case metricEvent:
		return c.values()
	case sampleEvent:
		frame := a.frames[c.id(contextIDs)]
		c.number()
		metric, known := a.generators[c.id(generatorIDs)]
		if known {
			e := c.add(trace.Sample, metric)
			e.Size, e.ID = int64(frame), math.Float64bits(1)
		}
		return known
	case parameterEvent:
		if a.ours && a.parameters[c.id(parameterIDs)] == parameterNames[lostParameter] && len(a.defs.Regions) > 0 {
			lost := c.number() & math.MaxInt64
			c.add(trace.Gap, 0).Size = int64(lost)
			c.reader.lost += lost
		}
	}
	return true
}

// cross enters or leaves a region, and reports whether the record was whole.
func (c *cursor) cross(region int32, entering bool) bool {
	switch {
	case c.short:
		return false
	case entering:
		c.open = append(c.open, region)
		c.add(trace.Enter, region)
		if role := c.reader.defs.Regions[region].Role; role.Meets() {
			c.meet(role)
		}
	case len(c.open) > 0 && c.open[len(c.open)-1] == region:
		c.leave(0)
	case slices.Contains(c.open[max(len(c.open)-maxUnwind, 0):], region):
		depth := len(c.open)
		for c.open[depth-1] != region {
			depth--
		}
		c.unwind(depth)
		c.leave(0)
	default:
		c.reader.unbalanced++
	}
	return true
}

func (c *cursor) unwind(depth int) {
	for len(c.open) > depth {
		c.reader.unbalanced++
		c.leave(trace.Inferred)
	}
}

func (c *cursor) leave(flags trace.Flags) {
	c.completeBlocking(flags)
	last := len(c.open) - 1
	if c.meeting >= 0 && c.queue[c.meeting].Ref == c.open[last] {
		c.meeting = -1
	}
	c.add(trace.Leave, c.open[last]).Flags = flags
	c.open = c.open[:last]
}

func (c *cursor) values() bool {
	metrics := c.reader.archive.metrics[c.id(metricIDs)]
	if int(c.byte()) != len(metrics) {
		return false
	}
	for _, metric := range metrics {
		kind, bits := c.byte(), c.number()
		if c.short {
			break
		}
		switch e := c.add(trace.Value, metric); {
		case kind == doubleType:
			e.ID = bits
		case kind == uint64Type && bits > math.MaxInt64:
			e.ID = math.Float64bits(float64(bits))
		default:
			e.Size, e.Flags = int64(bits), trace.Whole
		}
	}
	return true
}
