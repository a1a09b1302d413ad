package tracer

import (
	"time"

	"github.com/sdekit/sdekit/internal/rt"
)

// A waiter bounds all the waits of one record.
type waiter struct{ deadline time.Time }

// waitToVacate waits until the queue takes b's records, and reports whether it did
// in time. The wait becomes a region of the tracer's.
func (w *waiter) waitToVacate(t *Tracer, l *lane, b *buffer) (vacated bool) {
	if t.settings.maxWait == 0 || t.queue.stalled.Load() {
		return false
	}
	if w.deadline.IsZero() {
		w.deadline = time.Now().Add(t.settings.maxWait)
	}
	start := rt.Ticks()
	timer := time.NewTimer(time.Until(w.deadline))
	defer timer.Stop()
	for waiting := true; waiting; {
		room := t.queue.nextRoom()
		if vacated = b.vacate(&t.queue); vacated {
			break
		}
		select {
		case <-room:
		case <-timer.C:
			waiting = false
			if vacated = b.vacate(&t.queue); !vacated {
				t.queue.stall(room)
			}
		}
	}
	// The buffers have moved on, and cannot take a record from the past.
	t.addWait(l, start, rt.Ticks())
	return vacated
}
