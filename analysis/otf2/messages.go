package otf2

import (
	"math"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// A channel's messages pair up in order.
type channel struct {
	comm     *communicator
	from, to int32
	tag      uint64
}

// halves are the ids of a channel's sends, or else of its receives, that lack the other.
type halves struct {
	sends bool
	ids   []uint64
}

// A party counts the collectives of a location on a communicator.
type party struct {
	comm     *communicator
	location int32
}

// A blockingSend is complete when the region at its depth is left.
type blockingSend struct {
	depth int
	send  trace.Event
}

func (r *Reader) newID() uint64 {
	r.lastID++
	return r.lastID
}

// messageID is the same for a send and its receive, whichever comes first.
func (r *Reader) messageID(ch channel, sending bool) uint64 {
	h := r.inFlight[ch]
	if len(h.ids) == 0 || h.sends == sending {
		r.inFlight[ch] = halves{sending, append(h.ids, r.newID())}
		return r.lastID
	}
	if len(h.ids) == 1 {
		delete(r.inFlight, ch)
	} else {
		r.inFlight[ch] = halves{h.sends, h.ids[1:]}
	}
	return h.ids[0]
}

func (c *cursor) message() bool {
	rank, comm, tag, size := c.number(), c.reader.archive.comms[c.id(communicatorIDs)], c.number(), int64(c.number()&math.MaxInt64)
	self := c.source.speaker
	peer, known := comm.peer(rank, self)
	if !known || c.short {
		return false
	}
	if c.kind == receiveEvent || c.kind == completeReceiveEvent {
		c.receive(comm.flow, c.reader.messageID(channel{comm, peer, self, tag}, false), size)
		return true
	}
	e := c.add(trace.Send, comm.flow)
	e.ID, e.Size = c.reader.messageID(channel{comm, self, peer, tag}, true), size
	if c.kind == startSendEvent {
		if e.Flags = trace.Awaited; c.sends == nil {
			c.sends = map[uint64]trace.Event{}
		}
		c.sends[c.number()] = *e
	} else if c.inBlockingSend() {
		e.Flags = trace.Awaited
		c.blocking = append(c.blocking, blockingSend{len(c.open), *e})
	}
	return true
}

// inBlockingSend reports whether the innermost region is one that can wait for a receiver.
// Our own archives record every send that may wait as a request.
func (c *cursor) inBlockingSend() bool {
	if len(c.open) == 0 || c.reader.archive.ours {
		return false
	}
	region := &c.reader.defs.Regions[c.open[len(c.open)-1]]
	return region.Role == trace.Flow && !strings.EqualFold(region.Name, "MPI_Bsend")
}

func (c *cursor) receive(flow int32, id uint64, size int64) {
	if c.kind == completeReceiveEvent {
		request := c.number()
		if posted, known := c.posts[request]; known {
			delete(c.posts, request)
			e := c.add(trace.Post, flow)
			e.ID, e.Size = id, int64(c.time-posted)
		}
	}
	e := c.add(trace.Receive, flow)
	e.ID, e.Size = id, size
}

func (c *cursor) request(request uint64) {
	if c.kind == startReceiveEvent {
		if c.posts == nil {
			c.posts = map[uint64]time.Duration{}
		}
		c.posts[request] = c.time
	} else if send, known := c.sends[request]; known {
		delete(c.sends, request)
		c.sent(&send, 0)
	} else {
		delete(c.posts, request)
	}
}

func (c *cursor) sent(send *trace.Event, flags trace.Flags) {
	e := c.add(trace.Sent, send.Ref)
	e.ID, e.Size, e.Flags = send.ID, send.Size, flags
}

func (c *cursor) completeBlocking(flags trace.Flags) {
	for last := len(c.blocking) - 1; last >= 0 && c.blocking[last].depth == len(c.open); last-- {
		c.sent(&c.blocking[last].send, flags)
		c.blocking = c.blocking[:last]
	}
}

// meet gives a round to the Enter just queued. It is alone in that until a record says otherwise.
func (c *cursor) meet(role trace.Role) {
	e := &c.queue[len(c.queue)-1]
	e.ID, e.Size = c.reader.newID(), 1
	switch team := len(c.teams) - 1; {
	case role == trace.Startup:
		e.ID, e.Size = 0, c.reader.archive.ranks
	case team >= 0 && c.teams[team] != nil && !strings.HasPrefix(c.reader.defs.Regions[e.Ref].Name, "MPI_"):
		c.join(e, party{c.teams[team], c.location})
	default:
		c.meeting = len(c.queue) - 1
	}
}

// join puts an Enter in its party's next round.
func (c *cursor) join(e *trace.Event, p party) {
	const roundBits = 36
	if len(p.comm.members) > 1 {
		e.ID, e.Size = p.comm.number<<roundBits+c.reader.rounds[p], int64(len(p.comm.members))
		c.reader.rounds[p]++
	}
}

func (c *cursor) collective() bool {
	c.byte() // the operation, which the region names
	comm, root := c.reader.archive.comms[c.id(communicatorIDs)], c.number()
	c.number()
	received := c.number()
	if comm == nil || c.meeting < 0 {
		return comm != nil
	}
	e, self := &c.queue[c.meeting], c.source.speaker
	c.meeting = -1
	c.join(e, party{comm, self})
	role := c.reader.defs.Regions[e.Ref].Role
	if location, known := comm.peer(root, self); known && location == self && role == trace.Collective {
		e.Flags |= trace.Root
	}
	if received == 0 && role != trace.Barrier {
		e.Flags |= trace.Empty
	}
	return true
}
