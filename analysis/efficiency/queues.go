package efficiency

import "math/bits"

// A key names a queue. Its side is one of those below, or else a location that has
// sends to complete or, with the region's complement, receives.
type key struct {
	id           uint64
	region, side int32
}

const (
	halves = -1 - iota // of messages
	parties
)

// queues is a hash table of queues of links. Nearly every entry is removed soon after
// it is added, so they are reused, which a map of slices cannot do.
type queues struct {
	buckets []*entry
	shift   uint8
	keys    int
	free    *entry
}

type entry struct {
	key
	link         *link
	chain        *entry // the bucket's next queue
	behind, last *entry // in this queue
}

// find returns the place that holds the head of k's queue, or would.
func (q *queues) find(k key) **entry {
	if q.keys*2 >= len(q.buckets) {
		q.grow()
	}
	const golden = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(k.id^golden, (uint64(uint32(k.region))<<32|uint64(uint32(k.side)))^golden)
	at := &q.buckets[(high^low)*golden>>(q.shift&63)]
	for *at != nil && (*at).key != k {
		at = &(*at).chain
	}
	return at
}

func (q *queues) grow() {
	old := q.buckets
	q.buckets = make([]*entry, max(1024, 2*len(old)))
	q.shift = uint8(64 - bits.TrailingZeros(uint(len(q.buckets))))
	for _, e := range old {
		for e != nil {
			moved := e
			e, moved.chain = e.chain, nil
			*q.find(moved.key) = moved
		}
	}
}

// push adds to the queue at a place that find has just returned.
func (q *queues) push(at **entry, k key, m *link) {
	e := q.free
	if e == nil {
		e = new(entry)
	}
	q.free = e.chain
	e.key, e.link, e.chain, e.behind, e.last = k, m, nil, nil, e
	if head := *at; head != nil {
		head.last.behind, head.last = e, e
		return
	}
	*at = e
	q.keys++
}

func (q *queues) pop(at **entry) *link {
	head := *at
	if head == nil {
		return nil
	}
	if next := head.behind; next != nil {
		next.chain, next.last, *at = head.chain, head.last, next
	} else {
		*at = head.chain
		q.keys--
	}
	head.chain, q.free = q.free, head
	return head.link
}
