package waits

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// delays charges each wait to its causes, from the last wait to the first.
type delays struct {
	*recorder
	debts   []debts // by location of the trace
	excess  *times
	causes  ledger[Cause]
	waiting ledger[waiting]
	result  *Result
}

type waiting struct {
	ByKind
	indirect float64
}

// debts is the cost that later waits have passed back to a location's own. A cost is spread over
// a run of waits at a rate per nanosecond, so only the run's two ends need be written down.
type debts struct {
	waited []time.Duration // before each wait; there is one for each that is yet to be charged, and one more
	steps  []ByKind        // how the rate changes at each wait
	rate   ByKind
	oldest int           // no wait before it owes anything
	since  time.Duration // the earliest time that a debt goes back to
}

func (r *recorder) chargeDelays(result *Result) {
	d := &delays{recorder: r, debts: make([]debts, len(r.lines)), excess: newTimes(len(r.roles)), result: result}
	for i := range r.lines {
		waits := r.lines[i].waits
		waited := make([]time.Duration, len(waits)+1)
		for j, w := range waits {
			waited[j+1] = waited[j] + r.waits[w].end - r.waits[w].start
		}
		d.debts[i] = debts{waited: waited, oldest: len(waits), since: r.lines[i].born}
	}
	for i := range slices.Backward(r.waits) {
		d.charge(&r.waits[i])
	}
	for i, p := range d.waiting.places {
		w := &d.waiting.accounts[i]
		for k, x := range w.ByKind {
			result.set(Kind(k).String(), p, x)
		}
		result.set(Indirect, p, w.indirect)
		result.set(Direct, p, max(0, w.Sum()-w.indirect))
		result.Waited.add(&w.ByKind, 1)
	}
	result.Causes = d.causes.accounts
	for i, p := range d.causes.places {
		c := &result.Causes[i]
		c.Place, c.Idle = p, r.roles[p.Node] == trace.Wait
		result.set(DelayShort, p, c.Short.Sum())
		result.set(DelayLong, p, c.Long.Sum())
	}
	slices.SortFunc(result.Causes, func(a, b Cause) int { return cmp.Or(cmp.Compare(b.Cost(), a.Cost()), a.compare(b.Place)) })
}

// collect returns the seconds that the last uncharged wait owes.
func (d *debts) collect(length time.Duration) (owed ByKind) {
	last := len(d.waited) - 2
	if d.waited = d.waited[:last+1]; last < d.oldest {
		d.rate = ByKind{}
		return owed
	}
	for k := range owed {
		before := d.rate[k]
		if d.rate[k] += d.steps[last][k]; d.rate[k] < 1e-12*before { // all that is left is rounding
			d.rate[k] = 0
		}
		owed[k] = d.rate[k] * float64(length)
	}
	return owed
}

// spread has the waits from first up to end owe at a rate.
func (d *debts) spread(first, end int, rate *ByKind, factor float64) {
	if first >= end {
		return
	}
	if d.steps == nil {
		d.steps = make([]ByKind, len(d.waited))
	}
	if d.steps[end-1].add(rate, factor); first > 0 {
		d.steps[first-1].add(rate, -factor)
	}
	d.oldest = min(d.oldest, first)
}

// charge shares a wait, and what it owes, among what its cause did and waited for since the two last met.
func (d *delays) charge(w *wait) {
	waiter, cause := &d.lines[w.at.location], &d.lines[w.cause.location]
	length, owed := float64(w.end-w.start), d.debts[w.at.location].collect(w.end-w.start)
	counted := w.kind < Kinds && waiter.chosen && length > 0
	if !counted && owed.Sum() == 0 {
		return
	}
	causeFrom, waiterFrom, lag := d.lastMet(w)
	if w.kind == forBirth {
		length = float64(max(0, w.end-causeFrom))
	}
	d.excess.clear()
	d.excess.add([]entry{lag}, 1)
	cause.sum(d.excess, causeFrom, w.end, 1)
	waiter.sum(d.excess, waiterFrom, w.start, -1)
	var worked, idled float64
	for _, n := range d.excess.nodes {
		if x := d.excess.of[n]; x > 0 && d.roles[n] == trace.Wait {
			idled += x
		} else if x > 0 {
			worked += x
		}
	}

	debts := &d.debts[w.cause.location]
	end := len(debts.waited) - 1
	first := sort.Search(end, func(i int) bool { return d.waits[cause.waits[i]].end > causeFrom })
	waited, firstShare := float64(debts.waited[end]-debts.waited[first]), 1.0
	if first < end {
		if v := &d.waits[cause.waits[first]]; v.start < causeFrom {
			waited, firstShare = waited-float64(causeFrom-v.start), float64(v.end-causeFrom)/float64(v.end-v.start)
		}
	}

	// Idling is no work, so it is blamed only for what nothing else explains.
	blamedIdling := min(idled, max(0, length-worked-waited))
	delay := worked + waited + blamedIdling
	var short, long ByKind // seconds for each nanosecond of delay
	if counted {
		short[w.kind] = length / max(length, delay) / 1e9
		own := d.waiting.at(Place{waiter.log[w.at.entry].node, waiter.in.Location})
		own.ByKind[w.kind] += length / 1e9
		own.indirect += short[w.kind] * waited
		d.result.Indirect[w.kind] += short[w.kind] * waited
		d.result.Unexplained += max(0, length-delay) / 1e9
	}
	if delay == 0 {
		d.result.Unexplained += owed.Sum()
		return
	}
	long.add(&owed, 1/delay)
	for _, n := range d.excess.nodes {
		x := d.excess.of[n]
		if x > 0 && d.roles[n] == trace.Wait {
			x *= blamedIdling / idled
		}
		if x > 0 {
			c := d.causes.at(Place{n, cause.in.Location})
			c.Short.add(&short, x)
			c.Long.add(&long, x)
		}
	}
	if waited > 0 {
		long.add(&short, 1)
		debts.spread(first, first+1, &long, firstShare)
		debts.spread(first+1, end, &long, 1)
		debts.since = min(debts.since, causeFrom)
	}
}
