package efficiency

import (
	"container/heap"
	"time"
)

// relieve gives up waits until at most limit steps are held. It takes the one that
// really ended first, since the later ones are likely to be stuck behind it.
func (p *replay) relieve(limit int) {
	p.stuck = new(byWait)
	for _, l := range p.locations {
		if len(l.held) > 0 {
			heap.Push(p.stuck, l.wait())
		}
	}
	for p.held > limit {
		w := heap.Pop(p.stuck).(wait)
		if len(w.location.held) == 0 || w.location.wait() != w {
			continue // it has moved on
		}
		if w.gate.unseen > 0 {
			p.unmet++
		} else {
			p.cycles++
		}
		w.gate.missing = 0
		p.wake(w.gate)
		p.catchUp()
	}
	p.stuck = nil
}

type wait struct {
	location *location
	gate     *gate
	ended    time.Duration
}

func (l *location) wait() wait { return wait{l, l.held[0].gate(), l.held[0].time} }

// byWait is a heap.
type byWait []wait

func (h byWait) Len() int      { return len(h) }
func (h byWait) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *byWait) Push(w any)   { *h = append(*h, w.(wait)) }

func (h byWait) Less(i, j int) bool {
	if h[i].ended != h[j].ended {
		return h[i].ended < h[j].ended
	}
	return h[i].gate.unseen > h[j].gate.unseen
}

func (h *byWait) Pop() any {
	w := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return w
}
