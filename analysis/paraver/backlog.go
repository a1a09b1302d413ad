package paraver

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	minBacklog = 1 << 15 // records that are always held back
	maxBacklog = 1 << 21

	never = time.Duration(math.MaxInt64)
)

// A backlog holds records until the messages that belong among them have been read.
// Extrae writes a message where its send completes, long after it began.
type backlog struct {
	records []record
	first   int    // those before it have been released
	sending []span // each rank's latest call that sends
	regions *regions
}

type span struct{ from, to time.Duration }

func (b *backlog) held() []record { return b.records[b.first:] }

// add takes records in the file's order, which need not quite be that of time.
func (b *backlog) add(records []record) {
	if b.first > len(b.records)/2 {
		b.records, b.first = b.records[:copy(b.records, b.held())], 0
	}
	before := b.held()
	latest, misplaced := time.Duration(0), never
	if len(before) > 0 {
		latest = before[len(before)-1].time
	}
	for i := range records {
		r := &records[i]
		if r.time < latest {
			misplaced = min(misplaced, r.time)
		}
		if latest = r.time; r.kind != call {
			continue
		}
		if s := &b.sending[r.rank]; r.value != 0 && b.regions.traits[b.regions.ofCall(r.value)].sends {
			*s = span{r.time, never}
		} else if s.to == never {
			s.to = r.time
		}
	}
	b.records = append(b.records, records...)
	if misplaced != never {
		slices.SortStableFunc(b.held()[countBefore(before, misplaced):], func(x, y record) int { return cmp.Compare(x.time, y.time) })
	}
}

// settled returns how many of the held records no message will be put before.
func (b *backlog) settled() int {
	held := b.held()
	if len(held) <= minBacklog {
		return 0
	}
	until, now := held[len(held)-minBacklog].time, held[len(held)-1].time
	for _, s := range b.sending {
		if s.to >= now {
			until = min(until, s.from)
		}
	}
	return max(countBefore(held, until), len(held)-maxBacklog)
}

// staysInCall reports whether a rank is in its present call until t. It is asked of calls
// that return at once, so it does not look far.
func (b *backlog) staysInCall(rank int32, t time.Duration) bool {
	held := b.held()
	for _, r := range held[:min(len(held), minBacklog)] {
		if r.time >= t {
			break
		}
		if r.rank == rank && r.kind == call {
			return false
		}
	}
	return true
}

func countBefore(records []record, t time.Duration) int {
	n, _ := slices.BinarySearchFunc(records, t, func(r record, t time.Duration) int { return cmp.Compare(r.time, t) })
	return n
}
