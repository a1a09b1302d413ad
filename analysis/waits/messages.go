package waits

import (
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// A key names a message or a round.
type key struct {
	id     uint64
	region int32
}

// messages has those that are under way.
type messages struct {
	halves          trace.Matcher[half]
	awaited         trace.Matcher[*handshake]
	posts           map[key][]time.Duration
	unsettled       map[*call]bool // they have ended, and lack the other half of a message
	sends, receives int            // that lack the other half
}

// A half is a send or a receive.
type half struct {
	point                // where it was posted
	handshake *handshake // of a send that may wait

	call  *call // in which a receive may have waited
	idle  spell // that a receive ended
	first bool  // it is a goroutine's first receive
}

// A handshake joins the call that completes a send with the posting of its receive.
type handshake struct {
	call    *call
	posted  point
	matched bool
}

// promptly is how much shorter than an idle spell the time from it to a receive must be for the message to have ended it.
const promptly = 10

func (r *recorder) communicate(l *line, e *trace.Event) {
	c := l.call
	if c != nil && (c.round != nil || !c.blocks(l.in.Node, r.roles[l.in.Node])) {
		c = nil
	}
	here := point{e.Time, site{e.Location, noCall}}
	if c != nil {
		here = c.point
	} else {
		l.cut()
	}
	switch k := (key{e.ID, e.Ref}); e.Kind {
	case trace.Post:
		r.posts[k] = append(r.posts[k], e.Time-time.Duration(e.Size))
	case trace.Send:
		l.idle.from = l.since // it went on without a message
		send := half{point: here}
		if e.Flags&trace.Awaited != 0 {
			send.handshake = new(handshake)
			r.awaited.Match(e, send.handshake)
		}
		if receive, matched := r.halves.Match(e, send); matched {
			r.receives--
			r.deliver(&send, &receive)
		} else {
			r.sends++
		}
	case trace.Sent:
		if h, _ := r.awaited.Match(e, nil); h != nil && c != nil {
			c.expect()
			if h.call = c; h.matched {
				r.shake(h)
			}
		}
	case trace.Receive:
		receive := r.receive(l, k, here, c)
		if send, matched := r.halves.Match(e, receive); matched {
			r.sends--
			r.deliver(&send, &receive)
		} else {
			r.receives++
		}
	}
}

func (r *recorder) receive(l *line, k key, here point, c *call) half {
	h := half{point: here, call: c, first: !l.received && r.defs.Locations[here.location].Kind == trace.Goroutine}
	if here.time-l.idle.to <= (l.idle.to-l.idle.from)/promptly {
		h.idle = l.idle
	}
	l.received, l.idle.from = true, l.since // what is left of a spell is a new one
	if c != nil {
		c.expect()
	}
	if posts := r.posts[k]; len(posts) > 0 {
		h.time, h.entry = posts[0], earlierCall
		if r.posts[k] = posts[1:]; len(posts) == 1 {
			delete(r.posts, k)
		}
	}
	return h
}

func (c *call) expect() { c.unmatched, c.hasMessages = c.unmatched+1, true }

func (r *recorder) deliver(send, receive *half) {
	if send.location != receive.location {
		switch idle := receive.idle; {
		case receive.first && send.time <= r.lines[receive.location].born:
			r.add(wait{start: min(r.defs.Start, send.time), end: send.time, at: site{receive.location, noCall}, cause: send.site, kind: forBirth})
		case idle.from < send.time && send.time <= idle.to:
			r.add(wait{start: idle.from, end: send.time, at: site{receive.location, noCall}, cause: send.site, kind: forWork})
		}
	}
	if h := send.handshake; h != nil {
		if h.posted, h.matched = receive.point, true; h.call != nil {
			r.shake(h)
		}
	}
	if c := receive.call; c != nil {
		if send.time > c.sender.time {
			c.sender = send.point
		}
		r.matched(c)
	}
}

// shake tells a send's call of its receive. A call that ended before that was posted did not wait for it.
func (r *recorder) shake(h *handshake) {
	c := h.call
	if h.posted.time > c.receiver.time && (!c.left || h.posted.time < c.leave) {
		c.receiver = h.posted
	}
	r.matched(c)
}

func (r *recorder) matched(c *call) {
	if c.unmatched--; c.unmatched == 0 && c.left {
		delete(r.unsettled, c)
		r.settle(c)
	}
}

// settle charges a call with its longest wait, for a sender if there was one.
func (r *recorder) settle(c *call) {
	if !r.waitFor(c, c.sender, LateSender) && c.receiver.time < c.leave {
		r.waitFor(c, c.receiver, LateReceiver)
	}
	r.free = append(r.free, c)
}
