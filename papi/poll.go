package papi

import (
	"math"
	"slices"
	"time"
)

// A poller reads the events that nothing announces, more often the faster they move.
type poller struct {
	*dispatcher
	set      *EventSet
	timer    *time.Timer
	period   time.Duration
	polledAt time.Time
	restedAt time.Time // when the readings so far will have had their rest
	long     int       // readings in a row
	values   []Value
	last     []int64   // of each alarm
	before   []float64 // what each had carried before the reading
}

const (
	shortestPeriod = 100 * time.Microsecond
	longestPeriod  = 100 * time.Millisecond
	// A reading is followed by this many times its length of rest, in case callbacks are slow.
	restPerReading = 20
	// More long readings in a row than this are a slow callback, and not a busy machine.
	forgivenStalls = 8
)

func newPoller(d *dispatcher, set *EventSet) *poller {
	n := len(d.alarms)
	return &poller{dispatcher: d, set: set, timer: time.NewTimer(shortestPeriod), period: shortestPeriod, polledAt: time.Now(), last: make([]int64, n), before: make([]float64, n)}
}

func (a *alarm) polled() bool { return !a.notified && (a.view == nil || !a.view.Pushed()) }

// passOver reports without a scene what a late poll cannot speak for, taking
// the event to have grown evenly during the gap.
func (p *poller) passOver(a *alarm, last, total int64, gap time.Duration) {
	if gap > sceneReach && total > last {
		p.advance(a, total-int64(math.Ceil(float64(total-last)*float64(sceneReach)/float64(gap))), late)
	}
}

func (p *poller) poll() {
	if !p.bubbled && !slices.ContainsFunc(p.alarms, (*alarm).polled) {
		return
	}
	// A Reset between these two steps makes the total too low for once, and never too high.
	p.mu.Lock()
	for i, a := range p.alarms {
		p.before[i] = a.carried
	}
	p.mu.Unlock()
	began := time.Now()
	var err error
	if p.values, err = p.set.Read(p.values[:0]); err != nil {
		return
	}
	took := time.Since(began)
	gap := began.Sub(p.polledAt)
	p.polledAt = began

	fastest := 0.0 // in thresholds a period
	longest, burst := longestPeriod, time.Duration(0)
	for i, a := range p.alarms {
		if total, ok := sinceStart(p.before[i], p.values[a.column]); ok && a.polled() {
			if a.scenes {
				longest, burst = longestScenePeriod, captureBurst
				p.passOver(a, p.last[i], total, gap)
			}
			p.advance(a, total, onTime)
			fastest, p.last[i] = max(fastest, float64(total-p.last[i])/float64(a.threshold)), total
		}
	}
	switch {
	case fastest > 0.1:
		p.period = max(time.Duration(float64(p.period)*0.1/fastest), shortestPeriod)
	case fastest < 0.03:
		p.period = min(p.period*5/4, longest)
	}
	p.timer.Reset(max(p.period, p.rest(began.Add(took), took, burst)))
}

// rest returns how long to wait after a reading. Up to burst of reading may be
// owed its rest, so that one that lost its CPU does not hide the next phase.
func (p *poller) rest(now time.Time, took, burst time.Duration) time.Duration {
	credit := restPerReading * burst
	if p.long++; took <= burst/2 {
		p.long = 0
	} else if burst > 0 && p.long <= forgivenStalls {
		took = burst / 2
	}
	owed := min(max(0, p.restedAt.Sub(now))+restPerReading*took, credit+10*longestPeriod)
	p.restedAt = now.Add(owed)
	return max(0, owed-credit)
}
