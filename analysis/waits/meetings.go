package waits

import (
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// lastMet returns when a wait's two locations each went on from their last wait together,
// and how much longer than the waiter the cause stayed in that call.
func (d *delays) lastMet(w *wait) (causeFrom, waiterFrom time.Duration, lag entry) {
	waiter, cause := &d.lines[w.at.location], &d.lines[w.cause.location]
	if w.kind == forBirth {
		return d.debts[w.at.location].since, w.end, lag
	}
	causeFrom, waiterFrom = cause.started, waiter.started
	if d.defs.Locations[w.at.location].Kind == trace.Goroutine { // they come and go, so only the time that both saw compares
		causeFrom = min(max(cause.born, waiter.born), w.start)
		waiterFrom = causeFrom
	}
	if w.previous >= 0 {
		v := &d.waits[w.previous]
		ofCause, ofWaiter := v.cause, v.at
		if v.at.location != w.at.location {
			ofCause, ofWaiter = ofWaiter, ofCause
		}
		lag = d.callAt(ofCause, v.end)
		causeFrom, waiterFrom = lag.end, d.callAt(ofWaiter, v.end).end
		if v.kind == LateReceiver && ofCause == v.at { // Scalasca charges nothing to a send that waited
			lag.spent = 0
		}
	}
	if len(waiter.rounds) > 0 {
		before := w.cause.entry
		if before < 0 {
			before = int32(cause.after(w.end))
		}
		if a, b, found := lastRound(cause, waiter, before, w.at.entry); found && waiter.log[b].end >= waiterFrom {
			lag, causeFrom, waiterFrom = cause.log[a], cause.log[a].end, waiter.log[b].end
		}
	}
	lag.spent = max(0, min(lag.spent, min(causeFrom, w.end)-waiterFrom))
	return causeFrom, waiterFrom, lag
}

// callAt returns the entry of a site of a wait that ended at a time. A site in no call ends then too.
func (r *recorder) callAt(s site, end time.Duration) entry {
	l, i := &r.lines[s.location], int(s.entry)
	if i == earlierCall {
		i = l.after(end)
	}
	if i < 0 || i >= len(l.log) || l.log[i].end < end {
		return entry{end: end}
	}
	return l.log[i]
}
